//! The files that Stadion's processes leave for each other, or for their next run.

use std::{io, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;

pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}

/// Replaces the file in one step, so that no reader sees half of it. Only its owner can read it.
pub fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let draft = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    io::Write::write_all(&mut draft.as_file(), &serde_json::to_vec(value)?)?;
    Ok(draft.persist(path).map(drop)?)
}
