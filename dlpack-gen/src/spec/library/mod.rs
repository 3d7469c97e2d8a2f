//! Turns a built library into an [`Interface`], from the descriptions that `#[export]` put in it.

mod binary;
mod checker;
mod format;
mod functions;
mod resolve;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use object::{ReadCache, ReadRef};

pub(super) use self::checker::{is_ours, is_version};
use crate::base::error::{Error, Problem, Problems, Result};
use crate::base::text::shown;
use crate::model::interface::Interface;
use crate::model::{Cased, Model};

/// Reads the file without loading it, so it may be for any system. `model` names the dtypes.
pub(crate) fn read(path: &Path, model: &Model) -> Result<Interface> {
    parse(&shown(path), &open(path)?, model)
}

/// Whether a crate of this name could be read, and would not clash with the tensor helpers.
pub(crate) fn is_free_name(name: &Cased, model: &Model) -> bool {
    !is_ours(name, model)
}

/// Fails unless the library exports each function that an interface file names.
pub(crate) fn check_exports(path: &Path, interface: &Interface) -> Result<()> {
    let name = shown(path);
    let exported = binary::symbols(&name, &open(path)?)?;
    let needed = interface.plain_symbols().into_iter();
    let missing = needed.filter(|it| !it.is_empty() && !exported.contains(it.as_bytes()));
    let mut problems = Problems::default();
    for symbol in BTreeSet::from_iter(missing) {
        problems.push(Problem::new(format!("{name} does not export `{symbol}`")));
    }
    problems.finish()
}

fn open(path: &Path) -> Result<ReadCache<File>> {
    // Opening a pipe could wait for ever.
    let file = fs::metadata(path).and_then(|metadata| match metadata.is_file() {
        true => File::open(path),
        false => Err(io::Error::other("it is not a plain file")),
    });
    file.map(ReadCache::new)
        .map_err(|cause| Error::io("read", path, &cause))
}

/// As [`read`], for the bytes of the file `name`.
pub(crate) fn parse<'a>(name: &str, bytes: impl ReadRef<'a>, model: &Model) -> Result<Interface> {
    from_descriptions(name, &binary::descriptions(name, bytes)?, model)
}

pub(crate) fn from_descriptions(name: &str, texts: &[&[u8]], model: &Model) -> Result<Interface> {
    let records = texts.iter().map(|text| format::Record::parse(name, text));
    resolve::interface(name, records.collect::<Result<_>>()?, model)
}
