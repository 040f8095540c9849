//! The folder of a `stadion dev`, and how other commands find one that is running.

use std::{
    fs::{self, DirBuilder, File},
    net::SocketAddr,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use stadion_gateway::SigningKey;
use stadion_util::json_file;
use uuid::Uuid;

pub(crate) const DATA_DIR_VARIABLE: &str = "STADION_DATA_DIR";

/// `dev --cells` keeps its databases and games apart from those of a plain `dev`, in a folder for each cell.
pub(crate) const CELLS_FOLDER: &str = "cells";
const CONNECTION: &str = "connection.json";

const LOCK: &str = "dev.lock";

/// A file in Stadion's home folder that names the data folder of the last `dev` started.
const LATEST: &str = "latest.json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConnectionFile {
    pub url: String,
    pub token: String,
    pub database_url: String,
    /// Where Agones's allocator protocol is served.
    pub allocator: Option<SocketAddr>,
    /// With `--cells`. The other members are the first cell's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<CellConnection>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CellConnection {
    pub name: String,
    pub url: String,
    pub database_url: String,
}

pub(crate) struct DevFolder {
    pub path: PathBuf,
    _lock: File,
}

fn home() -> Option<PathBuf> {
    let data = std::env::var_os("XDG_DATA_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(data.or_else(|| Some(std::env::home_dir()?.join(".local/share")))?.join("stadion"))
}

fn make_private(path: &Path) -> std::io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

impl DevFolder {
    pub fn claim(path: Option<PathBuf>) -> anyhow::Result<Self> {
        let path = path
            .or_else(|| Some(home()?.join("dev")))
            .context("there is no home folder: pass --data-dir")?;
        let open = || -> std::io::Result<_> {
            // Secrets are either in these private folders or in files that only the owner can read.
            let mut names =
                CLUSTERS.iter().map(|cluster| cluster.folder).chain(["postgres", CELLS_FOLDER]);
            names.try_for_each(|name| make_private(&path.join(name)))?;
            Ok((path.canonicalize()?, File::create(path.join(LOCK))?))
        };
        let (path, lock) = open().with_context(|| format!("cannot use {}", path.display()))?;
        // A command that looks for a running `dev` holds the lock for an instant.
        let try_lock = |_| {
            lock.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(50))).is_ok()
        };
        if !(0..10).any(try_lock) {
            bail!(
                "another `stadion dev` is using {}: stop it, or pass another --data-dir",
                path.display()
            );
        }
        let _ = fs::remove_file(path.join(CONNECTION));
        Ok(Self { path, _lock: lock })
    }

    pub fn signing_key(&self) -> anyhow::Result<SigningKey> {
        let file = self.path.join("signing-key.json");
        if !file.exists() {
            json_file::write(
                &file,
                &format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple()),
            )?;
        }
        Ok(SigningKey::new(json_file::read::<String>(&file)?.as_bytes())?)
    }

    pub fn publish_connection(&self, connection: &ConnectionFile) -> anyhow::Result<()> {
        // If home is not writable, other commands need STADION_DATA_DIR to find this `dev`.
        let _ = home().map(|home| {
            make_private(&home).and_then(|()| json_file::write(&home.join(LATEST), &self.path))
        });
        Ok(json_file::write(&self.path.join(CONNECTION), connection)?)
    }
}

impl Drop for DevFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.path.join(CONNECTION));
    }
}

/// Finds a running `dev`: in STADION_DATA_DIR if set, else the last one started, else in the default folder.
pub(crate) fn running() -> Option<ConnectionFile> {
    let connection = |folder: PathBuf| {
        File::open(folder.join(LOCK)).ok()?.try_lock_shared().err()?;
        json_file::read(&folder.join(CONNECTION)).ok()
    };
    if let Some(folder) = std::env::var_os(DATA_DIR_VARIABLE) {
        return connection(folder.into());
    }
    let home = home()?;
    json_file::read(&home.join(LATEST))
        .ok()
        .and_then(connection)
        .or_else(|| connection(home.join("dev")))
}

/// One of `dev`'s clusters. Its region and cost are simulated.
pub(crate) struct DevCluster {
    pub folder: &'static str,
    pub name: &'static str,
    pub region: &'static str,
    pub cost: f64,
}

pub(crate) const CLUSTERS: [DevCluster; 2] = [
    DevCluster { folder: "games", name: "local", region: "eu", cost: 0.12 },
    DevCluster { folder: "games-us", name: "local-us", region: "us", cost: 0.08 },
];
