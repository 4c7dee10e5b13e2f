//! Finding and reading the files that a program imports from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Failure, Format, ProgramInput, Source};
use crate::passes::link::{Unit, link};
use crate::syntax::{Error, Program};

impl ProgramInput {
    /// Reads the program and links it with its imports, which are looked for beside the importing file and then in
    /// each of `folders`.
    pub fn read_linked(&self, folders: &[PathBuf]) -> Result<Program, Failure> {
        let root = self.path.as_deref().filter(|path| *path != Path::new("-"));
        let mut files = Files::default();
        files.add(root, self.read()?);
        let mut next = 0;
        while next < files.units.len() {
            for import in files.units[next].program.imports.clone() {
                let path = find(&import.path, &files.homes[next], folders)
                    .map_err(|error| files.sources[next].failure(&error))?;
                let unit = files.unit_at(&path)?;
                files.units[next].imported.push(unit);
            }
            next += 1;
        }
        link(&files.units).map_err(|(unit, error)| files.sources[unit].failure(&error))
    }
}

/// The files read so far. The three lists run in parallel.
#[derive(Default)]
struct Files {
    units: Vec<Unit>,
    sources: Vec<Source>,
    /// The folder that each file stands in.
    homes: Vec<PathBuf>,
    /// Several paths can lead to one file, which must be read once or a cycle would never end.
    by_canonical_path: HashMap<PathBuf, usize>,
}

impl Files {
    fn add(&mut self, path: Option<&Path>, (source, program): (Source, Program)) -> usize {
        let index = self.units.len();
        self.by_canonical_path.extend(path.and_then(|path| path.canonicalize().ok()).map(|path| (path, index)));
        let home = path.and_then(Path::parent).filter(|folder| !folder.as_os_str().is_empty());
        self.homes.push(home.unwrap_or(Path::new(".")).into());
        // Text is read with positions for the sake of errors, but should give what `bril2json` piped in would.
        self.units.push(Unit { program, imported: Vec::new(), keeps_positions: source.format() == Format::Json });
        self.sources.push(source);
        index
    }

    fn unit_at(&mut self, path: &Path) -> Result<usize, Failure> {
        if let Some(&known) = path.canonicalize().ok().and_then(|path| self.by_canonical_path.get(&path)) {
            return Ok(known);
        }
        let file = ProgramInput { path: Some(path.into()), text: false }.read()?;
        Ok(self.add(Some(path), file))
    }
}

fn find(import: &str, home: &Path, folders: &[PathBuf]) -> Result<PathBuf, Error> {
    let places = || [home].into_iter().chain(folders.iter().map(PathBuf::as_path));
    places().map(|folder| folder.join(import)).find(|path| path.is_file()).ok_or_else(|| {
        let searched: Vec<String> = places().map(|folder| format!("`{}`", folder.display())).collect();
        Error::new(format!("cannot find {import:?} in {}; name its folder with -L", searched.join(" or ")))
    })
}
