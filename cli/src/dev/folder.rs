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
use stadion_protocol::json_file;
use uuid::Uuid;

use super::provision::CLUSTERS;

pub(crate) const DATA_DIR_VARIABLE: &str = "STADION_DATA_DIR";
const CONNECTION: &str = "connection.json";
const LOCK: &str = "dev.lock";
/// In the home folder: where the latest `dev` keeps its data.
const LATEST: &str = "latest.json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Connection {
    pub url: String,
    pub token: String,
    pub database_url: String,
    /// Where Agones's allocator protocol is served.
    pub allocator: Option<SocketAddr>,
}

pub(super) struct DevFolder {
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
            // What is secret is in these, or in files of its own mode.
            let mut names = CLUSTERS.iter().map(|local| local.folder).chain(["postgres"]);
            names.try_for_each(|name| make_private(&path.join(name)))?;
            Ok((path.canonicalize()?, File::create(path.join(LOCK))?))
        };
        let (path, lock) = open().with_context(|| format!("cannot use {}", path.display()))?;
        // A command that looks for a running `dev` holds the lock for an instant.
        let taken = |_| {
            lock.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(50))).is_ok()
        };
        if !(0..10).any(taken) {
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

    pub fn announce(&self, connection: &Connection) -> anyhow::Result<()> {
        // Without a writable home, other commands need the variable instead.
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

/// The `dev` that the variable names; or else the one last started; or else the default one.
pub(crate) fn running() -> Option<Connection> {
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
