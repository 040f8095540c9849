//! Gateways, a projector and a reconciler, each a process of its own.

use std::{path::Path, time::Duration};

use futures::future::{join, join_all};
use rand::seq::IndexedMutRandom;
use reqwest::Method;
use sqlx::{Connection, PgConnection};
use tokio::time::{sleep, timeout};

use super::{FaultTarget, SeededRng, clock::Subject, database::partition};
use crate::support::{
    api::{Api, Reply},
    database::sql,
    free_ports,
    installation::Installation,
    proxy::Proxy,
    until,
};

/// Each gateway renews its lease within this, and so asks for the lock.
const RENEWAL: Duration = Duration::from_millis(1600);
/// Longer than a follower waits for a silent writer.
const GIVING_UP: Duration = Duration::from_secs(3);
const LOCK: &str = "BEGIN; SET LOCAL lock_timeout = '500ms'; SELECT FROM log_head FOR UPDATE";

#[derive(Clone, Copy, Debug)]
pub enum Role {
    Gateway,
    Projector,
    Reconciler,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill(Role),
    Freeze(Role),
    SkewClock(Role),
    FreezeLockHolder,
    KillLockHolder,
    KillWriter,
    FreezeWriter,
    PartitionWriterFromPostgres,
    /// The writer is cut off from its followers, so that another process believes that it is the writer too.
    TwoWriters,
}

struct Gateway {
    subject: Subject,
    api: Api,
    to_postgres: Proxy,
    from_followers: Proxy,
}

pub struct Central {
    gateways: Vec<Gateway>,
    projector: Subject,
    reconciler: Subject,
    database: String,
}

impl Central {
    pub async fn start(installation: &Installation, count: usize) -> Self {
        let serve = |flags: &[&str]| {
            let mut command = installation.command();
            command.args(["serve", "--database-wait=10m"]).args(flags);
            Subject::spawn(command)
        };
        let (mut gateways, mut proxied) = (Vec::new(), String::new());
        let ports = Vec::from_iter((0..count).map(|_| free_ports(2)));
        let mut proxies = Vec::new();
        for port in &ports {
            let proxy = Proxy::to(&format!("tcp://127.0.0.1:{}", port + 1)).await;
            proxied += &format!(
                " WHEN '127.0.0.1:{}' THEN '{}'",
                port + 1,
                proxy.url.replace("tcp://", "")
            );
            proxies.push(proxy);
        }
        let advertise_proxies = format!(
            "CREATE FUNCTION proxied() RETURNS trigger LANGUAGE plpgsql AS $$
             BEGIN NEW.address := CASE NEW.address {proxied} END; RETURN NEW; END $$;
             CREATE TRIGGER proxied BEFORE INSERT ON log_writers FOR EACH ROW EXECUTE FUNCTION proxied()"
        );
        sql(&installation.database, &advertise_proxies).await;
        for (port, from_followers) in ports.into_iter().zip(proxies) {
            let to_postgres = Proxy::to(&installation.database).await;
            let mut subject = serve(&[
                "--roles=gateway",
                &format!("--listen=127.0.0.1:{port}"),
                &format!("--writer-port={}", port + 1),
                &format!("--database-url={}", to_postgres.url),
            ]);
            let api =
                Api::new(&subject.process.line_after("listening on ").await, &installation.admin);
            gateways.push(Gateway { subject, api, to_postgres, from_followers });
        }
        let Gateway { subject: gateway, api, .. } = &gateways[0];
        gateway.skew(400 * 86_400);
        let year = jiff::Zoned::now().year().to_string();
        until("a skewed clock shows in the gateway's answers", async || {
            let answer = api.anonymous(Method::GET, "/healthz").send().await.unwrap();
            !answer.headers()["date"].to_str().unwrap().contains(&year)
        })
        .await;
        gateway.skew(0);
        until("its clock is right again", async || api.get("/v1/status").await.status == 200).await;
        let [projector, reconciler] =
            ["--roles=projector", "--roles=reconciler"].map(|role| serve(&[role]));
        Self { gateways, projector, reconciler, database: installation.database.clone() }
    }

    pub fn gateways(&self) -> Vec<Api> {
        self.gateways.iter().map(|gateway| gateway.api.clone()).collect()
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Subject> {
        let gateways = self.gateways.iter_mut().map(|gateway| &mut gateway.subject);
        gateways.chain([&mut self.projector, &mut self.reconciler])
    }

    /// So that no process remembers any event.
    pub fn kill_all(&mut self) {
        self.all().for_each(|one| one.process.kill());
    }

    pub fn start_all(&mut self) {
        self.all().for_each(Subject::start_again);
    }

    /// A rolling update: each process is replaced once the gateways are ready again.
    pub async fn upgrade_to(&mut self, program: &Path) {
        for place in 0..self.all().count() {
            self.all().nth(place).unwrap().replace_with(program);
            self.await_gateways().await;
        }
    }

    fn assert_none_has_exited(&mut self) {
        for Subject { process, .. } in self.all() {
            let status = process.exit_status();
            assert_eq!(status, None, "a central process has exited: {}", process.output());
        }
    }

    /// One that was killed may still be starting.
    pub async fn await_gateways(&mut self) {
        until("every gateway answers", async || {
            self.assert_none_has_exited();
            let probe = |it: &Gateway| Reply::try_of(it.api.anonymous(Method::GET, "/readyz"));
            let replies = join_all(self.gateways.iter().map(probe)).await;
            replies.iter().all(|reply| reply.as_ref().is_ok_and(|reply| reply.status == 200))
        })
        .await;
    }

    /// The places of the gateways that write for themselves.
    async fn writers(&self) -> Vec<usize> {
        let answers =
            join_all(self.gateways.iter().map(|gateway| gateway.api.is_forwarding())).await;
        (0..answers.len()).filter(|place| answers[*place] == Some(false)).collect()
    }

    /// None unless the others forward to it.
    async fn writer(&mut self) -> Option<&mut Gateway> {
        let [place] = self.writers().await[..] else { return None };
        Some(&mut self.gateways[place])
    }

    async fn make_two_writers(&mut self, length: Duration) -> bool {
        let [place] = self.writers().await[..] else { return false };
        let cut_off = partition(&self.gateways[place].from_followers, GIVING_UP + length);
        let has_two = async {
            sleep(GIVING_UP).await;
            self.writers().await.len() > 1
        };
        join(cut_off, has_two).await.1
    }

    fn one(&mut self, role: Role, rng: &mut SeededRng) -> &mut Subject {
        match role {
            Role::Gateway => &mut self.gateways.choose_mut(rng).unwrap().subject,
            Role::Projector => &mut self.projector,
            Role::Reconciler => &mut self.reconciler,
        }
    }
}

impl FaultTarget for Central {
    type Fault = Fault;

    fn faults() -> Vec<Fault> {
        let roles = [Role::Gateway, Role::Projector, Role::Reconciler].into_iter();
        let each =
            roles.flat_map(|role| [Fault::Kill, Fault::Freeze, Fault::SkewClock].map(|f| f(role)));
        let of_the_writer = [
            Fault::KillWriter,
            Fault::FreezeWriter,
            Fault::PartitionWriterFromPostgres,
            Fault::TwoWriters,
        ];
        each.chain([Fault::FreezeLockHolder, Fault::KillLockHolder]).chain(of_the_writer).collect()
    }

    async fn suffer(&mut self, fault: Fault, length: Duration, rng: &mut SeededRng) -> bool {
        self.assert_none_has_exited();
        let database = self.database.clone();
        match fault {
            Fault::Kill(role) => self.one(role, rng).kill_for(length).await,
            Fault::Freeze(role) => self.one(role, rng).freeze_for(length).await,
            Fault::SkewClock(role) => self.one(role, rng).skew_for(length, rng).await,
            Fault::KillWriter | Fault::FreezeWriter | Fault::PartitionWriterFromPostgres => {
                let Some(writer) = self.writer().await else { return false };
                match fault {
                    Fault::KillWriter => writer.subject.kill_for(length).await,
                    Fault::FreezeWriter => writer.subject.freeze_for(length).await,
                    _ => partition(&writer.to_postgres, length).await,
                }
            }
            Fault::TwoWriters => self.make_two_writers(length).await,
            Fault::FreezeLockHolder | Fault::KillLockHolder => {
                let gateway = self.one(Role::Gateway, rng);
                let caught = timeout(RENEWAL * 3, catch_with_the_lock(gateway, &database)).await;
                let is_caught = matches!(caught, Ok(Ok(true)));
                match fault {
                    Fault::KillLockHolder if is_caught => _ = gateway.kill_for(length).await,
                    _ if is_caught => {
                        let is_free = async || {
                            matches!(timeout(RENEWAL, is_held(&database)).await, Ok(Ok(false)))
                        };
                        until("another writer has ended the frozen one's session", is_free).await;
                    }
                    _ => {}
                }
                gateway.freeze(false);
                is_caught
            }
        }
    }
}

/// Makes the gateway queue for the lock, and freezes it there. Says whether it then got the lock.
async fn catch_with_the_lock(gateway: &mut Subject, database: &str) -> Result<bool, sqlx::Error> {
    let mut own = PgConnection::connect(database).await?;
    sqlx::raw_sql(LOCK).execute(&mut own).await?;
    sleep(RENEWAL).await;
    gateway.freeze(true);
    sqlx::raw_sql("ROLLBACK").execute(&mut own).await?;
    sleep(RENEWAL / 8).await;
    is_held(database).await
}

async fn is_held(database: &str) -> Result<bool, sqlx::Error> {
    match sqlx::raw_sql(LOCK).execute(&mut PgConnection::connect(database).await?).await {
        Err(sqlx::Error::Database(error)) if error.code().as_deref() == Some("55P03") => Ok(true),
        other => other.map(|_| false),
    }
}
