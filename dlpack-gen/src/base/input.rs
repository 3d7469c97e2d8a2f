//! Reads files, within limits.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::encoding::{NUL_HELP, decode};
use super::error::{Error, Result};
use super::limits::TARGET_FILE_BYTES;
use super::source::Source;
use super::text::shown;

/// Reads a UTF-8 or UTF-16 file of at most `limit` bytes.
pub(crate) fn read_source(path: &Path, limit: u64) -> Result<Arc<Source>> {
    let bytes = read_bytes(path, limit).map_err(|cause| Error::io("read", path, &cause))?;
    let decoded = decode(&bytes);
    let source = Source::new(shown(path), decoded.text);
    if source.text.contains('\0') {
        let message = format!("{}: expected UTF-8 or UTF-16 text", source.name);
        return Err(Error::new(message).help(NUL_HELP));
    }
    if !decoded.is_lossy {
        return Ok(source);
    }
    let first_fault = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
    let (name, (line, _)) = (&source.name, source.line_at(first_fault));
    let message = format!("{name}:{line}: expected UTF-8 or UTF-16 text, found another encoding");
    Err(Error::new(message).help("save the file as UTF-8"))
}

/// Reads a whole file, and refuses one of more than `limit` bytes without reading it all.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.reserve(length as usize + 1);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if length.max(bytes.len() as u64) > limit {
        let message = format!("it is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// What a file holds, if it exists.
pub(crate) fn existing(path: &Path) -> Result<Option<Vec<u8>>> {
    existing_within(path, TARGET_FILE_BYTES)
}

/// As [`existing`], with another limit.
pub(crate) fn existing_within(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    // Reading a pipe could wait for ever, and renaming over a device would destroy it.
    let read = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
        true => read_bytes(path, limit),
        false => Err(io::Error::other("it is not a plain file")),
    });
    match read {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("read", path, &cause)),
    }
}
