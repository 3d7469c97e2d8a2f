//! Asks a plugin what goes into its packages, and makes them.

use std::fs;
use std::path::Path;

use super::Plugin;
use crate::base::error::{Error, Result};
use crate::base::input::read_bytes;
use crate::base::interrupt::scratch_folder;
use crate::base::limits::PACKAGE_BYTES;
use crate::base::text::quoted;
use crate::generate::backend::packaging::{Files, Job, Packed, tar_gz, zip};
use crate::generate::backend::parcel::{
    Attachment, Author, Entry, Library, PackageRequest, Parcel,
};
use crate::generate::backend::{Request, check_paths};

impl Plugin {
    pub(super) fn make_packages(&self, job: &Job<'_>) -> Result<Option<Packed>> {
        let (folder, _cleanup) = scratch_folder()
            .map_err(|cause| Error::new(format!("cannot make a temporary folder: {cause}")))?;
        let mut request = Request::new(job.model, Some(job.interface), job.options);
        request.package = Some(describe(job, folder.path())?);
        let reply = self.ask_to_wrap(request)?;
        let warnings = reply.warnings(&self.name)?;
        if !reply.functions || reply.packages.is_empty() {
            return Ok(None);
        }
        let mut made = Vec::new();
        for parcel in reply.packages {
            let read = |entries| self.read_entries(entries, folder.path());
            match parcel {
                Parcel::TarGz { path, entries } => made.push((path, tar_gz(read(entries)?)?)),
                Parcel::Zip { path, entries } => made.push((path, zip(read(entries)?)?)),
                Parcel::Files { entries } => made.extend(read(entries)?),
            }
        }
        self.check_paths(made.iter().map(|(path, _)| path))?;
        let files = Files::from_iter(made);
        Ok(Some(Packed {
            files,
            warnings,
            ..Packed::default()
        }))
    }

    fn read_entries(&self, entries: Vec<Entry>, folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        self.check_paths(entries.iter().map(|it| &it.path))?;
        let read = |entry: Entry| {
            let path = quoted(&entry.path);
            let bytes = match (entry.content, entry.file) {
                (Some(content), None) => content.into_bytes(),
                (None, Some(file)) => {
                    self.check_paths([&file])?;
                    read_bytes(&folder.join(&file), PACKAGE_BYTES).map_err(|cause| {
                        let file = quoted(&file);
                        self.gave(&format!(
                            "{path} from {file}, which cannot be read: {cause}"
                        ))
                    })?
                }
                _ => return Err(self.gave(&format!("{path}; expected either `content` or `file`"))),
            };
            Ok((entry.path, bytes))
        };
        entries.into_iter().map(read).collect()
    }

    fn check_paths<'a>(&self, paths: impl IntoIterator<Item = &'a String>) -> Result<()> {
        let paths = Vec::from_iter(paths.into_iter().map(String::as_str));
        check_paths(&paths).map_err(|fault| self.gave(&fault))
    }

    fn gave(&self, fault: &str) -> Error {
        Error::new(format!("the plugin for `{}` gave {fault}", self.name))
    }
}

/// Puts the job's files into `folder`.
fn describe(job: &Job<'_>, folder: &Path) -> Result<PackageRequest> {
    let attach = |group: &str, name: &str, bytes: &[u8]| {
        let (name, file) = (name.to_owned(), format!("{group}/{name}"));
        let path = folder.join(&file);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes))
            .map_err(|cause| Error::io("write", &path, &cause))?;
        Ok(Attachment { name, file })
    };
    let attach_all = |group: &str, files: &Files| -> Result<Vec<_>> {
        (files.iter().map(|(name, bytes)| attach(group, name, bytes))).collect()
    };
    let libraries = job.binaries.iter().map(|binary| {
        let platform = binary.platform.name();
        Ok(Library {
            attachment: attach(&platform, &binary.file_name, &binary.bytes)?,
            platform,
        })
    });
    let (package, metadata) = (job.package, job.package.metadata.clone());
    let readme = (metadata.readme).map(|it| attach("readme", &it.file_name, it.text.as_bytes()));
    let authors = metadata.authors.into_iter().map(|it| Author {
        name: it.name,
        email: it.email,
    });
    Ok(PackageRequest {
        folder: folder.to_string_lossy().into(),
        name: package.name.clone(),
        description: package.summary(&job.interface.name),
        license: metadata.license,
        authors: authors.collect(),
        repository: metadata.repository,
        homepage: metadata.homepage,
        documentation: metadata.documentation,
        keywords: metadata.keywords,
        dependencies: package.dependencies.clone(),
        libraries: libraries.collect::<Result<_>>()?,
        readme: readme.transpose()?,
        legal_files: attach_all("legal", &package.legal_files())?,
        sources: attach_all("sources", &package.sources)?,
    })
}
