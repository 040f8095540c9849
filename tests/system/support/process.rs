//! Running the `stadion` program.

use std::{
    fs::{self, File},
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::eventually;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The program, with nothing of the user's own settings.
pub fn stadion(home: &Path) -> Command {
    build_of_stadion(Path::new(env!("CARGO_BIN_EXE_stadion")), home)
}

pub fn build_of_stadion(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("HOME", home)
        .env("PATH", std::env::var_os("PATH").unwrap())
        .stdin(Stdio::null());
    command
}

/// It is stopped when dropped, and shows its output if the test has failed.
pub struct Process {
    child: Child,
    output: NamedTempFile,
}

fn spawn_into(command: &mut Command, output: &Path) -> Child {
    let append = || File::options().append(true).open(output).unwrap();
    command.stdout(append()).stderr(append()).spawn().unwrap()
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let output = NamedTempFile::new().unwrap();
        Self { child: spawn_into(command, output.path()), output }
    }

    /// Its output goes on after the last one's.
    pub fn start_again(&mut self, command: &mut Command) {
        self.child = spawn_into(command, self.output.path());
    }

    /// A line of Linux's /proc/PID/status, such as `VmRSS`, in bytes.
    pub fn memory(&self, field: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let line = status.lines().find(|line| line.starts_with(field)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() << 10
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn output(&self) -> String {
        fs::read_to_string(self.output.path()).unwrap()
    }

    /// Waits for a whole line with `opening` in it, and returns the rest of that line.
    pub async fn line_after(&mut self, opening: &str) -> String {
        eventually(&format!("it prints {opening:?}"), async || {
            let (has_ended, output) = (self.child.try_wait().unwrap().is_some(), self.output());
            let rest = output.split_once(opening).and_then(|(_, rest)| rest.split_once('\n'));
            assert!(rest.is_some() || !has_ended, "it ended without printing {opening:?}");
            rest.map(|(line, _)| line.to_owned())
        })
        .await
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().unwrap()
    }

    pub fn is_running(&mut self) -> bool {
        self.exit_status().is_none()
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            kill_process(Pid::from_child(&self.child), signal).unwrap();
        }
    }

    pub async fn end(&mut self) -> ExitStatus {
        eventually("the process ends", async || self.child.try_wait().unwrap()).await
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.signal(Signal::KILL);
        self.child.wait().unwrap();
    }

    /// Blocks until it has cleaned up after itself.
    pub fn terminate(&mut self) {
        self.signal(Signal::TERM);
        self.child.wait().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- the output of process {} ---\n{}", self.id(), self.output());
        }
    }
}

pub struct Finished {
    pub succeeded: bool,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Finished {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { succeeded: output.status.success(), code: output.status.code(), stdout, stderr }
}

/// Runs a suite of tests in another language.
#[track_caller]
pub fn pass(suite: &mut Command) {
    let Finished { succeeded, stdout, stderr, .. } = run(suite.env("no_proxy", "*"));
    assert!(succeeded, "{stdout}\n{stderr}");
}

impl Finished {
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.succeeded, "it failed: {}", self.stderr);
        self.stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn error(self) -> String {
        assert!(!self.succeeded, "it succeeded: {}", self.stdout);
        self.stderr
    }
}
