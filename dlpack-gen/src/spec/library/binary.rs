//! Finds the descriptions among the exports of an ELF, PE or Mach-O file.

use std::collections::HashSet;
use std::fmt::Display;

use object::{
    BinaryFormat, ExportTarget, File, FileKind, NameOrOrdinal, Object, ObjectSegment, ReadRef,
};

use crate::base::error::{Error, Result};
use crate::base::limits::DESCRIPTION_BYTES;

const PREFIX: &[u8] = dlpack_convention::symbol_prefix!(description).as_bytes();

/// The text of each, without the zero byte that ends it.
pub(super) fn descriptions<'a>(name: &str, bytes: impl ReadRef<'a>) -> Result<Vec<&'a [u8]>> {
    let damaged = |cause: &dyn Display| {
        Error::new(format!("{name} is cut short or damaged: {cause}")).help("build it again")
    };
    check_kind(name, bytes)?;
    let file = File::parse(bytes).map_err(|cause| damaged(&cause))?;
    let (length, mut segments) = (bytes.len().unwrap_or(0), Vec::from_iter(file.segments()));
    let ends = segments.iter().map(|it| it.file_range());
    let end = ends.map(|(start, size)| start.saturating_add(size)).max();
    if let Some(end) = end.filter(|end| *end > length) {
        return Err(damaged(&format!("expected {end} bytes, found {length}")));
    }
    segments.sort_by_key(ObjectSegment::address);

    let (mut found, mut room) = (Vec::new(), DESCRIPTION_BYTES);
    for export in file.exports().map_err(|cause| damaged(&cause))? {
        let export = export.map_err(|cause| damaged(&cause))?;
        let (NameOrOrdinal::Name(symbol), ExportTarget::Address { address }) =
            (export.name(), export.target())
        else {
            continue;
        };
        // Mach-O puts an underscore before each symbol.
        if !symbol
            .strip_prefix(b"_")
            .unwrap_or(symbol)
            .starts_with(PREFIX)
        {
            continue;
        }
        let segment = segments[..segments.partition_point(|it| it.address() <= address)].last();
        let text = segment
            .and_then(|it| {
                it.data()
                    .ok()?
                    .get(usize::try_from(address - it.address()).ok()?..)
            })
            .and_then(|rest| std::ffi::CStr::from_bytes_until_nul(rest).ok())
            .ok_or_else(|| damaged(&"a description lies outside the file"))?;
        room = room.checked_sub(text.count_bytes() + 1).ok_or_else(|| {
            let limit = DESCRIPTION_BYTES >> 20;
            Error::new(format!(
                "{name} has descriptions past the limit of {limit} MiB"
            ))
        })?;
        found.push(text.to_bytes());
    }
    Ok(found)
}

/// The names that it exports, as C spells them.
pub(super) fn symbols<'a>(name: &str, bytes: impl ReadRef<'a>) -> Result<HashSet<Vec<u8>>> {
    check_kind(name, bytes)?;
    let read = || -> object::Result<_> {
        let (file, mut symbols) = (File::parse(bytes)?, HashSet::new());
        let underscore = usize::from(file.format() == BinaryFormat::MachO);
        for export in file.exports()? {
            if let NameOrOrdinal::Name(symbol) = export?.name() {
                symbols.extend(symbol.get(underscore..).map(Vec::from));
            }
        }
        Ok(symbols)
    };
    read().map_err(|cause| Error::new(format!("{name} is cut short or damaged: {cause}")))
}

fn check_kind<'a>(name: &str, bytes: impl ReadRef<'a>) -> Result<()> {
    use FileKind::{Elf32, Elf64, MachO32, MachO64, MachOFat32, MachOFat64, Pe32, Pe64};
    match FileKind::parse(bytes) {
        Ok(Elf32 | Elf64 | MachO32 | MachO64 | Pe32 | Pe64) => Ok(()),
        Ok(MachOFat32 | MachOFat64) => Err(Error::new(format!("{name} is a universal binary"))
            .help("pass the library of one architecture, as cargo built it")),
        _ => Err(Error::new(format!("{name} is no shared library"))
            .help("expected a .so, .dylib or .dll, as from `crate-type = [\"cdylib\"]`")),
    }
}
