//! Files that a tool writes. A regular file is replaced whole or not at all.
//!
//! The new contents go to a temporary file beside it, which takes its name only once all of them are on disk. So a
//! full disk or a failure half way leaves the old file as it was. Anything else, such as a pipe or `/dev/stdout`,
//! cannot be replaced and is written to directly.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::TempPath;

use super::Failure;

/// A buffered file that is being written. Dropping it without [`finish`](Self::finish) leaves the old one in place.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// The temporary file, and the one that it will replace.
    replacement: Option<(TempPath, PathBuf)>,
}

impl OutputFile {
    /// Starts to write `path`. A path that cannot be written is an error now, before any work is spent on it.
    pub fn create(path: &Path) -> Result<Self, Failure> {
        let open = || match replaceable(path)? {
            Some(target) => temporary_for(&target).map(|(file, temporary)| (file, Some((temporary, target)))),
            None => open_stream(path).map(|file| (file, None)),
        };
        let (file, replacement) = open().map_err(|error| cannot_write(path, &error))?;
        Ok(Self { path: path.into(), writer: BufWriter::with_capacity(1 << 16, file), replacement })
    }

    /// Puts what was written in the file's place.
    pub fn finish(self) -> Result<(), Failure> {
        let Self { path, mut writer, replacement } = self;
        let finish = || {
            writer.flush()?;
            let Some((temporary, target)) = replacement else { return Ok(()) };
            // Some file systems report a full disk only now.
            writer.get_ref().sync_data()?;
            drop(writer);
            temporary.persist(target).map_err(io::Error::from)
        };
        finish().map_err(|error| cannot_write(&path, &error))
    }

    /// The failure to report for an error that writing this file gave.
    pub fn failure(&self, error: &io::Error) -> Failure {
        cannot_write(&self.path, error)
    }

    /// Whether finishing one would wipe out the other. Streams can be shared.
    #[doc(hidden)]
    pub fn clashes_with(&self, other: &Self) -> bool {
        let place = |file: &Self| {
            let (_, target) = file.replacement.as_ref()?;
            Some(folder_of(target).canonicalize().ok()?.join(target.file_name()?))
        };
        place(self).is_some_and(|it| Some(it) == place(other))
    }

    /// Writes a whole file.
    pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Failure> {
        let mut file = Self::create(path)?;
        file.write_all(contents.as_ref()).map_err(|error| file.failure(&error))?;
        file.finish()
    }

    /// Fails if `output` is the regular file `input`, under any name. No input, or `-`, is standard input.
    pub fn refuse_input(output: &Path, input: Option<&Path>) -> Result<(), Failure> {
        // Opening a pipe to compare it would wait for its other end.
        let is_input = output.is_file()
            && match input.filter(|path| *path != Path::new("-")) {
                Some(input) => input.is_file() && is_same_file(output, Handle::from_path(input)),
                None => is_same_file(output, Handle::stdin()),
            };
        if is_input {
            return Err(Failure::new(format_args!("{} is an input, and would be overwritten", output.display())));
        }
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format_args!("cannot write {}: {error}", path.display()))
}

fn is_same_file(path: &Path, other: io::Result<Handle>) -> bool {
    other.is_ok_and(|other| Handle::from_path(path).is_ok_and(|it| it == other))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// The regular file, present or not, that `path` leads to through any links.
fn replaceable(path: &Path) -> io::Result<Option<PathBuf>> {
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => return Ok(None),
        // This includes a cycle of links, so the walk below ends.
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let mut path = path.to_path_buf();
    loop {
        let folder = folder_of(&path).canonicalize()?;
        // These name a file that is already open. Its owner would go on writing to the one that we replaced.
        if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
            return Ok(None);
        }
        if !path.is_symlink() {
            return Ok(Some(path));
        }
        path = folder.join(path.read_link()?);
    }
}

/// An empty file beside `target`, with the permissions that `target` has or would get.
fn temporary_for(target: &Path) -> io::Result<(File, TempPath)> {
    let create = |path: &Path| File::create_new(path);
    let temporary =
        tempfile::Builder::new().prefix("brilkit-").suffix(".partial").make_in(folder_of(target), create)?;
    if target.exists() {
        // Renaming would succeed even over a file that its owner has made read-only.
        let old = File::options().write(true).open(target)?;
        fs::set_permissions(temporary.path(), old.metadata()?.permissions())?;
    }
    Ok(temporary.into_parts())
}

fn open_stream(path: &Path) -> io::Result<File> {
    // Opened afresh, a file that a standard stream was sent to would have two positions that overwrite each other.
    for stream in [Handle::stdout(), Handle::stderr()].into_iter().flatten() {
        if path.is_file() && Handle::from_path(path).is_ok_and(|it| it == stream) {
            return stream.as_file().try_clone();
        }
    }
    File::create(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }

    #[test]
    fn an_unfinished_file_leaves_the_old_one_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kept");
        OutputFile::replace(&path, "old").unwrap();
        let mut file = OutputFile::create(&path).unwrap();
        file.write_all(b"new").and_then(|()| file.flush()).unwrap();
        drop(file);
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(names_in(folder.path()), ["kept"]);
    }

    #[cfg(unix)]
    #[test]
    fn links_are_followed_and_permissions_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [link, target, cycle] = ["link", "target", "cycle"].map(|name| folder.path().join(name));
        symlink("target", &link).unwrap();
        OutputFile::replace(&link, "first").unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o750)).unwrap();
        OutputFile::replace(&link, "second").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&target).unwrap(), "second");
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o750);

        assert!(OutputFile::refuse_input(&link, Some(&target)).is_err());
        assert!(OutputFile::refuse_input(&cycle, Some(&target)).is_ok());
        symlink("cycle", &cycle).unwrap();
        assert!(OutputFile::replace(&cycle, "").is_err());
    }
}
