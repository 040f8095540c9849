//! A process whose wall clock can be set while it runs, by libfaketime.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use rand::RngExt;
use rustix::process::Signal;
use tempfile::NamedTempFile;

use super::{SeededRng, meanwhile};
use crate::support::process::Process;

/// How long libfaketime may take to notice a change.
const NOTICE: Duration = Duration::from_secs(1);

pub struct Subject {
    pub process: Process,
    command: Command,
    offset: NamedTempFile,
}

fn library() -> PathBuf {
    let folder = format!("/usr/lib/{}-linux-gnu/faketime", std::env::consts::ARCH);
    let library = PathBuf::from(folder).join("libfaketimeMT.so.1");
    assert!(library.exists(), "faketime is missing: run `scripts/setup test`");
    library
}

impl Subject {
    pub fn spawn(mut command: Command) -> Self {
        let offset = NamedTempFile::new().unwrap();
        std::fs::write(&offset, "+0").unwrap();
        command.env("LD_PRELOAD", library()).env("FAKETIME_TIMESTAMP_FILE", offset.path());
        command
            .envs(["FAKETIME_CACHE_DURATION", "FAKETIME_DONT_FAKE_MONOTONIC"].map(|on| (on, "1")));
        Self { process: Process::spawn(&mut command), command, offset }
    }

    /// `kill -9`, and a new process after `length`.
    pub async fn kill_for(&mut self, length: Duration) -> bool {
        self.process.kill();
        tokio::time::sleep(length).await;
        self.start_again();
        true
    }

    pub fn start_again(&mut self) {
        self.process.start_again(&mut self.command);
    }

    /// Stops it as Kubernetes would, and starts `program` in its place.
    pub fn replace_with(&mut self, program: &Path) {
        let (mut command, old) = (Command::new(program), &self.command);
        let settings = old.get_envs().filter_map(|(name, value)| Some((name, value?)));
        command.env_clear().envs(settings).args(old.get_args());
        self.command = command;
        self.process.terminate();
        self.start_again();
    }

    pub async fn freeze_for(&mut self, length: Duration) -> bool {
        meanwhile(length, |on| self.freeze(on)).await
    }

    pub fn freeze(&mut self, is_frozen: bool) {
        self.process.signal(if is_frozen { Signal::STOP } else { Signal::CONT });
    }

    /// By up to an hour, either way.
    pub async fn skew_for(&self, length: Duration, rng: &mut SeededRng) -> bool {
        let seconds = rng.random_range(10..3600) * if rng.random() { 1 } else { -1 };
        meanwhile(length + NOTICE * 2, |on| self.skew(if on { seconds } else { 0 })).await
    }

    pub fn skew(&self, seconds: i32) {
        // It must never be seen half written.
        let draft = self.offset.path().with_extension("new");
        std::fs::write(&draft, format!("{seconds:+}")).unwrap();
        std::fs::rename(draft, &self.offset).unwrap();
    }
}
