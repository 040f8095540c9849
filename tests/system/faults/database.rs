//! Postgres with a synchronous standby, each on a small disk in memory, behind one address.

use std::{path::Path, process::Command, time::Duration};

use rand::RngExt;
use rustix::process::{Pid, Signal, kill_process};
use sqlx::{Connection, PgConnection};
use stadion::Postgres;
use tempfile::TempDir;
use tokio::time::{Instant, sleep};

use super::{FaultTarget, SeededRng, meanwhile};
use crate::support::{
    database::{copy_as_standby, program, sql},
    eventually,
    process::run,
    proxy::{NetworkFault, Proxy},
    until,
};

const SETTINGS: [&str; 4] = [
    "synchronous_standby_names=*",
    "max_connections=200",
    "max_wal_size=64MB",
    "wal_keep_size=64MB",
];
/// Marks the statement that appends a batch, which has the channel to notify as a parameter. That statement usually
/// commits too.
const APPEND: &[u8] = b"\0\0\0\x0estadion_events";
/// Postgres's own clock cannot be set, so a function of the same name stands in for it.
const CLOCK: &str = "
    CREATE TABLE skew AS SELECT 0 AS seconds;
    CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql
        AS 'SELECT pg_catalog.clock_timestamp() + make_interval(secs => seconds) FROM skew';
    ALTER DATABASE postgres SET search_path = public, pg_catalog";

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    CrashPostgres,
    CutBeforeCommit,
    CutAfterCommit,
    PartitionPostgres,
    PartitionStandby,
    FillDisk,
    FailOver,
    SkewPostgresClock,
}

pub struct Database {
    primary: Node,
    standby: Node,
    front: Proxy,
    replication: Proxy,
}

struct Node {
    postgres: Option<Postgres>,
    disk: TempDir,
    megabytes: u32,
}

impl Node {
    fn empty(megabytes: u32) -> Self {
        let (disk, size) = (TempDir::new().unwrap(), format!("size={megabytes}m"));
        run(Command::new("mount").args(["-t", "tmpfs", "-o", &size, "tmpfs"]).arg(disk.path()))
            .ok();
        Self { postgres: None, disk, megabytes }
    }

    async fn copy_of(primary: &Self, through: &Proxy) -> Self {
        let mut node = Self::empty(primary.megabytes);
        copy_as_standby(&through.url, primary.disk.path(), node.disk.path()).await;
        node.start().await;
        node
    }

    fn url(&self) -> &str {
        self.postgres.as_ref().unwrap().url()
    }

    async fn start(&mut self) {
        // It refuses while a process of the last one is still dying.
        let start = async || Postgres::start(self.disk.path(), &SETTINGS).ok();
        self.postgres = Some(eventually("Postgres starts", start).await);
    }

    /// `kill -9` of all its processes, unless it has stopped by itself.
    fn crash(&mut self) {
        let Some(mut postgres) = self.postgres.take() else { return };
        let text = std::fs::read_to_string(self.disk.path().join("data/postmaster.pid"));
        let Some(first) = text.ok().filter(|_| postgres.check().is_ok()) else { return };
        let signal = |pid: &str, signal| {
            _ = kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap(), signal)
        };
        let first = first.lines().next().unwrap();
        signal(first, Signal::STOP);
        let children = run(Command::new("pgrep").args(["-P", first])).stdout;
        children.lines().chain([first]).for_each(|pid| signal(pid, Signal::KILL));
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.crash();
        run(Command::new("umount").arg("--lazy").arg(self.disk.path()));
    }
}

impl Database {
    /// With room for so many servers and their history.
    pub async fn start(servers: u32) -> Self {
        let mut primary = Node::empty(1024 + servers / 50);
        primary.start().await;
        let (front, replication) = (Proxy::to(primary.url()).await, Proxy::to(primary.url()).await);
        let standby = Node::copy_of(&primary, &replication).await;
        sql(primary.url(), CLOCK).await;
        Self { primary, standby, front, replication }
    }

    pub fn url(&self) -> String {
        self.front.url.clone()
    }

    async fn restart(&mut self) {
        self.primary.start().await;
        self.replication.lead_to(self.primary.url());
        self.front.lead_to(self.primary.url());
        self.await_standby().await;
    }

    /// Only then is it safe to fail over.
    async fn await_standby(&self) {
        until("the standby is in step", async || self.is_standby_in_step().await.unwrap()).await;
    }

    async fn is_standby_in_step(&self) -> Result<bool, sqlx::Error> {
        let in_step = "SELECT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming')";
        let mut connection = PgConnection::connect(self.primary.url()).await?;
        sqlx::query_scalar(in_step).fetch_one(&mut connection).await
    }

    /// The old primary's machine vanishes, so nobody is told that their connection has ended.
    pub async fn fail_over(&mut self, length: Duration) {
        self.front.strand();
        self.primary.crash();
        sleep(length).await;
        sql(self.standby.url(), "SELECT pg_promote()").await;
        std::mem::swap(&mut self.primary, &mut self.standby);
        self.replication.lead_to(self.primary.url());
        self.replication.set(NetworkFault::Clear);
        self.standby = Node::copy_of(&self.primary, &self.replication).await;
        self.await_standby().await;
        sql(self.primary.url(), "ALTER DATABASE postgres RESET synchronous_commit").await;
        self.front.lead_to(self.primary.url());
    }

    /// From here on, commits do not wait for the standby, and it hears of none.
    pub async fn leave_standby_behind(&self) {
        sql(self.primary.url(), "ALTER DATABASE postgres SET synchronous_commit = local").await;
        self.replication.set(NetworkFault::Cut);
        // The setting is for new sessions.
        let end_others = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name LIKE 'stadion%'";
        sql(self.primary.url(), end_others).await;
    }

    async fn fill_disk(&mut self, length: Duration, needs_wal: bool) {
        let filler = self.primary.disk.path().join("filler");
        fill(&filler);
        if needs_wal {
            // It cannot write its next segment, which makes it stop.
            let mut psql = program(self.standby.url(), "psql").await;
            run(psql.args([self.primary.url(), "-c", "SELECT pg_switch_wal()"]));
        }
        sleep(length).await;
        std::fs::remove_file(filler).unwrap();
        // It may still be crashing, and then recovers or stops.
        let is_back = eventually("Postgres is back, or has stopped", async || {
            let is_back = self.is_standby_in_step().await.unwrap_or(false);
            let is_running = self.primary.postgres.as_mut()?.check().is_ok();
            (is_back || !is_running).then_some(is_running)
        });
        if !is_back.await {
            self.restart().await;
        }
    }

    async fn cut(&self, network_fault: NetworkFault, length: Duration) -> bool {
        let (before, deadline) = (self.front.answers_lost(), Instant::now() + length);
        self.front.set(network_fault);
        while self.front.answers_lost() < before + 10 && Instant::now() < deadline {
            sleep(length / 20).await;
        }
        self.front.set(NetworkFault::Clear);
        self.front.answers_lost() > before
    }
}

fn fill(file: &Path) {
    let mut dd = Command::new("dd");
    let error = run(dd
        .env("LC_ALL", "C")
        .args(["if=/dev/zero", "bs=4M"])
        .arg(format!("of={}", file.display())))
    .error();
    assert!(error.contains("No space left"), "{error}");
}

impl FaultTarget for Database {
    type Fault = Fault;

    fn faults() -> Vec<Fault> {
        use Fault::*;
        let network = [CutBeforeCommit, CutAfterCommit, PartitionPostgres, PartitionStandby];
        [[CrashPostgres, FillDisk, FailOver, SkewPostgresClock], network].concat()
    }

    async fn suffer(&mut self, fault: Fault, length: Duration, rng: &mut SeededRng) -> bool {
        match fault {
            Fault::CrashPostgres => {
                self.primary.crash();
                sleep(length).await;
                self.restart().await;
            }
            Fault::CutBeforeCommit => return self.cut(NetworkFault::Lose(APPEND), length).await,
            Fault::CutAfterCommit => {
                return self.cut(NetworkFault::LoseAnswerTo(APPEND), length).await;
            }
            Fault::PartitionPostgres => return partition(&self.front, length).await,
            Fault::PartitionStandby => return partition(&self.replication, length).await,
            Fault::FillDisk => self.fill_disk(length, rng.random()).await,
            Fault::FailOver => self.fail_over(length).await,
            Fault::SkewPostgresClock => {
                let seconds = rng.random_range(10..60) * if rng.random() { 1 } else { -1 };
                sql(self.primary.url(), &format!("UPDATE skew SET seconds = {seconds}")).await;
                sleep(length).await;
                sql(self.primary.url(), "UPDATE skew SET seconds = 0").await;
            }
        }
        true
    }
}

pub async fn partition(proxy: &Proxy, length: Duration) -> bool {
    meanwhile(length, |on| proxy.set(if on { NetworkFault::Silent } else { NetworkFault::Clear }))
        .await
}
