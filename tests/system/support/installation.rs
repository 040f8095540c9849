//! Stadion, started as its users start it.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::Value;
use tempfile::TempDir;

use super::{
    api::Api,
    database, free_ports,
    process::{Finished, Process, run, stadion},
    text,
};

pub const SIGNING_KEY: &str = "a signing key for tests, and for nothing else";

/// A database with an admin token, and no process yet.
pub struct Installation {
    pub home: TempDir,
    pub database: String,
    pub admin: String,
    /// The name under which it may be added as a cell.
    pub join_as: Option<String>,
}

pub struct Gateway {
    pub process: Process,
    pub api: Api,
}

impl Installation {
    pub async fn new() -> Self {
        Self::on(database::create().await)
    }

    pub fn on(database: String) -> Self {
        let mut installation =
            Self { home: TempDir::new().unwrap(), database, admin: String::new(), join_as: None };
        installation.admin = run(installation.command().args(["token", "bootstrap"])).ok();
        installation
    }

    pub fn joining_as(self, name: &str) -> Self {
        Self { join_as: Some(name.to_owned()), ..self }
    }

    pub fn command(&self) -> Command {
        let mut command = stadion(self.home.path());
        command.env("STADION_DATABASE_URL", &self.database).env("STADION_SIGNING_KEY", SIGNING_KEY);
        command.envs(self.join_as.iter().map(|name| ("STADION_JOIN_AS", name)));
        command
    }

    /// A command that has the database, and this gateway with the admin's token.
    pub fn run(&self, api: &Api, line: &str) -> Finished {
        let mut command = self.command();
        run(command
            .env("STADION_URL", &api.url)
            .env("STADION_TOKEN", &api.token)
            .args(line.split(' ')))
    }

    /// `stadion serve`, on any free port unless `flags` names one.
    pub async fn serve(&self, flags: &[&str]) -> Gateway {
        let mut process = Process::spawn(
            self.command().env("STADION_LISTEN", "127.0.0.1:0").arg("serve").args(flags),
        );
        let url = process.line_after("listening on ").await;
        Gateway { process, api: Api::new(&url, &self.admin) }
    }
}

/// All the central roles in one process, and no cluster.
pub async fn central() -> (Api, Installation, Process) {
    let installation = Installation::new().await;
    let Gateway { process, api } = installation.serve(&[]).await;
    (api, installation, process)
}

/// `stadion dev`.
pub struct Dev {
    pub process: Process,
    pub api: Api,
    command: Command,
    pub home: TempDir,
}

impl Dev {
    /// With no demo fleet, on the shared Postgres.
    pub async fn empty() -> Self {
        Self::start(&["--empty", "--database-url", &database::create().await]).await
    }

    pub async fn start(flags: &[&str]) -> Self {
        Self::start_with_path(flags, std::env::var_os("PATH").unwrap()).await
    }

    pub async fn start_with_path(flags: &[&str], path: OsString) -> Self {
        let first = free_ports(30);
        let ranges =
            format!("--port-range={}-{},few={}-{}", first, first + 27, first + 28, first + 29);
        let home = TempDir::new().unwrap();
        let mut command = stadion(home.path());
        command.env("PATH", path).args(["dev", "--listen=127.0.0.1:0", &ranges]).args(flags);
        let (process, api) = Self::launch(home.path(), &mut command).await;
        Self { process, api, command, home }
    }

    pub async fn start_again(&mut self) {
        (self.process, self.api) = Self::launch(self.home.path(), &mut self.command).await;
    }

    async fn launch(home: &Path, command: &mut Command) -> (Process, Api) {
        let mut process = Process::spawn(command);
        process.line_after("Ctrl-C stops").await;
        let connection = std::fs::read(folder_in(home).join("connection.json")).unwrap();
        let connection: Value = serde_json::from_slice(&connection).unwrap();
        (process, Api::new(text(&connection["url"]), text(&connection["token"])))
    }

    pub fn folder(&self) -> PathBuf {
        folder_in(self.home.path())
    }

    /// Those of its two clusters.
    pub fn game_folders(&self) -> [PathBuf; 2] {
        ["games", "games-us"].map(|name| self.folder().join(name))
    }

    /// What a file holds in whichever of them it is.
    pub fn game_file(&self, path: &str) -> String {
        let files = self.game_folders().map(|folder| std::fs::read_to_string(folder.join(path)));
        files.into_iter().flatten().collect()
    }

    /// An operator's command, which must find this `dev` by itself.
    pub fn command(&self, line: &str) -> Command {
        let mut command = stadion(self.home.path());
        command.args(line.split_whitespace()).current_dir(self.home.path());
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        run(&mut self.command(line))
    }
}

fn folder_in(home: &Path) -> PathBuf {
    home.join(".local/share/stadion/dev")
}

impl Drop for Dev {
    fn drop(&mut self) {
        self.process.terminate();
    }
}
