//! Manifests on disk.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::Context;
use serde_json::Value;
use stadion_domain::{input::Fault, name::Namespace, spec::Manifest};
use stadion_protocol::{client::ClientError, documents, rest::ProblemKind};

/// Each file's documents.
pub(super) struct Files(Vec<(PathBuf, Vec<Value>)>);

impl Files {
    /// A path is a file, a folder of them, or `-` for standard input.
    pub fn read(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut files = Vec::new();
        for path in paths {
            let unreadable = |path: &Path| format!("cannot read {}", path.display());
            for file in expand(path).with_context(|| unreadable(path))? {
                let documents = read_one(&file).with_context(|| unreadable(&file))?;
                files.push((file, documents));
            }
        }
        Ok(Self(files))
    }

    pub fn documents(&self) -> Vec<Value> {
        self.0.iter().flat_map(|(_, documents)| documents.clone()).collect()
    }

    /// The gateway numbers documents across all files, so with several, each is checked here to
    /// name its own faults.
    pub fn blame(&self, error: ClientError, namespace: Option<&Namespace>) -> anyhow::Error {
        let ClientError::Problem(mut problem) = error else { return error.into() };
        let files =
            self.0.iter().filter(|(_, documents)| self.0.len() > 1 && !documents.is_empty());
        let faults = files.flat_map(|(file, documents)| {
            let faults = Manifest::parse_all(documents.clone(), namespace)
                .err()
                .into_iter()
                .flat_map(|invalid| invalid.0);
            faults.map(|fault| Fault {
                field: format!("{}: {}", file.display(), fault.field),
                ..fault
            })
        });
        let faults: Vec<_> = faults.collect();
        if problem.is(ProblemKind::Invalid) && !faults.is_empty() {
            problem.errors = faults;
        }
        ClientError::Problem(problem).into()
    }
}

fn expand(path: &Path) -> std::io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files =
        path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|end| ["yaml", "yml", "json"].iter().any(|known| end == *known))
    });
    files.sort();
    Ok(files)
}

fn read_one(path: &Path) -> std::io::Result<Vec<Value>> {
    if path == "-" { documents::read(std::io::stdin()) } else { documents::read(File::open(path)?) }
}
