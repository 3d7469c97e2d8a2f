//! Zip archives, which wheels, NuGet packages and jars all are, and tarballs.

use std::io::{Cursor, Write};

use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::Files;
use crate::base::error::{Error, Result};
use crate::generate::backend::Reply;

/// An archive of the entries, in their order. Its bytes depend on no clock and no system.
pub(crate) fn zip(
    entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Deflated)
        .last_modified_time(DateTime::DEFAULT)
        .system(zip::System::Unix)
        .unix_permissions(0o644);
    let write = || -> ZipResult<_> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, bytes) in entries {
            archive.start_file(path.as_ref(), options)?;
            archive.write_all(bytes.as_ref())?;
        }
        Ok(archive.finish()?.into_inner())
    };
    write().map_err(|cause| Error::new(format!("cannot make an archive: {cause}")))
}

/// As [`zip`], for a `.tar.gz`.
#[cfg(feature = "cli")]
pub(crate) fn tar_gz(
    entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
) -> Result<Vec<u8>> {
    /// 2 January 1980, since tools that repack it as a zip can store no earlier year.
    const MODIFIED: u64 = 315_619_200;

    let write = || -> std::io::Result<_> {
        let packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        let mut archive = tar::Builder::new(packer);
        for (path, bytes) in entries {
            let bytes = bytes.as_ref();
            let is_script = bytes.starts_with(b"#!/");
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(tar::EntryType::Regular);
            header.set_size(bytes.len() as u64);
            header.set_mode(if is_script { 0o755 } else { 0o644 });
            header.set_mtime(MODIFIED);
            archive.append_data(&mut header, path.as_ref(), bytes)?;
        }
        archive.into_inner()?.finish()
    };
    write().map_err(|cause| Error::new(format!("cannot make an archive: {cause}")))
}

/// What a back end generated, ready for a compiler or an archive.
pub(crate) fn files_of(reply: Reply) -> Files {
    let files = reply.files.into_iter();
    files.map(|it| (it.path, it.content.into_bytes())).collect()
}
