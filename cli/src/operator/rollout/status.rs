//! Waiting for a rollout to end.

use std::{
    io::{IsTerminal, Write},
    time::Duration,
};

use jiff::SignedDuration;
use stadion_domain::{conditions::ConditionKind, rollout::Phase};
use stadion_protocol::rest::{Fleet, FleetStatus};
use tokio::time::{Instant, sleep};

use super::Subject;
use crate::{
    advice::Exit,
    operator::{duration, kind::Kind, printable, say},
};

const POLL: Duration = Duration::from_millis(500);
const BAR_WIDTH: u32 = 20;
/// 1 is any error, and 2 is a mistake in the arguments.
const FAILED: u8 = 3;
const UNFINISHED: u8 = 4;

#[derive(clap::Args)]
pub(crate) struct Status {
    #[command(flatten)]
    subject: Subject,
    /// Give up after this long; 0s only looks
    #[arg(long, value_parser = duration, default_value = "1h", value_name = "TIME")]
    timeout: SignedDuration,
}

impl Status {
    pub async fn run(self) -> anyhow::Result<()> {
        let (client, path) =
            (self.subject.gateway.client()?, self.subject.fleet.path(Kind::Fleet, "")?);
        let (mut fleet, started) = (client.get::<Fleet>(&path).await?, Instant::now());
        let (revision, mut display) = (fleet.status.revision, Display::default());
        let (code, verdict) = loop {
            if let Some(end) = end_of(revision, &fleet.status) {
                break end;
            }
            display.show(&fleet.status)?;
            if started.elapsed() >= self.timeout.unsigned_abs() {
                break (UNFINISHED, format!("revision {revision} is not rolled out yet"));
            }
            sleep(POLL).await;
            match client.get(&path).await {
                Err(error) if error.may_pass() => {}
                other => fleet = other?,
            }
        };
        display.finish()?;
        say(format_args!("fleet/{}: {}", fleet.metadata.name, printable(&verdict)))?;
        if code == 0 { Ok(()) } else { Err(Exit(code).into()) }
    }
}

fn end_of(revision: u32, status: &FleetStatus) -> Option<(u8, String)> {
    Some(match &status.rollout.rollback {
        Some(failed) => {
            (FAILED, format!("revision {} was rolled back: {}", failed.revision, failed.reason))
        }
        None if status.revision != revision => {
            (FAILED, format!("revision {revision} was replaced by revision {}", status.revision))
        }
        None if status.rollout.phase == Phase::Complete => {
            (0, format!("revision {revision} is rolled out"))
        }
        None => return None,
    })
}

/// A terminal has its bar drawn again in place, under each new reason. A pipeline's log gets lines.
#[derive(Default)]
struct Display {
    bar: String,
    reason: String,
}

impl Display {
    fn show(&mut self, status: &FleetStatus) -> anyhow::Result<()> {
        let current = status.revisions.iter().find(|one| one.number == status.revision);
        let wanted = status
            .desired_replicas
            .saturating_sub(status.allocated_replicas + status.reserved_replicas);
        let ready = current.map_or(0, |one| one.ready_replicas).min(wanted);
        let filled = (ready * BAR_WIDTH).checked_div(wanted).unwrap_or(0) as usize;
        let bar = format!(
            "[{:<2$}] revision {}: {ready} of {wanted} Ready, {outdated} outdated",
            "#".repeat(filled),
            status.revision,
            BAR_WIDTH as usize,
            outdated = status.rollout.outdated_replicas,
        );
        let told_by_bar =
            [ConditionKind::RollingOut, ConditionKind::MatchesRunning, ConditionKind::Quarantined];
        let condition = status.conditions.iter().find(|one| !told_by_bar.contains(&one.kind));
        let mut out = std::io::stdout();
        let (wipe, end) = if out.is_terminal() { ("\r\x1b[K", "") } else { ("", "\n") };
        if let Some(reason) =
            condition.map(|one| format!("{}: {}", one.kind, printable(&one.message)))
            && reason != self.reason
        {
            writeln!(out, "{wipe}{reason}")?;
            *self = Self { reason, bar: String::new() };
        }
        if bar != self.bar {
            write!(out, "{wipe}{bar}{end}")?;
            self.bar = bar;
        }
        Ok(out.flush()?)
    }

    fn finish(self) -> anyhow::Result<()> {
        if std::io::stdout().is_terminal() && !self.bar.is_empty() { say("") } else { Ok(()) }
    }
}
