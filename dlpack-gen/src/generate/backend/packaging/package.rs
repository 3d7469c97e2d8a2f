//! What an author has said about one language's package, as plain data.

use super::Files;

/// The terms of the code that we put into each package: the helpers, and the runtime in the library.
const NOTICE: &str = concat!(
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/NOTICE.txt")),
    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/LICENSE")),
);
const NOTICE_FILE: &str = "NOTICE-dlpack-gen.txt";

/// The back end checks the name, the paths and the dependencies against its registry's rules.
#[derive(Clone, Debug, Default)]
pub(crate) struct Package {
    /// The name in the registry, if the author chose one.
    pub(crate) name: Option<String>,
    pub(crate) metadata: Metadata,
    /// Hand-written files, by their paths below the `sources` folder. Hidden ones are left out.
    pub(crate) sources: Files,
    /// As the author wrote them, each on one line.
    pub(crate) dependencies: Vec<String>,
    /// The text of the back end's `project_file`, if the project has one.
    pub(crate) project_file: Option<String>,
}

/// What is the same for every language. Each text but the readme is one line, with no control
/// character, and still has to be escaped. None is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata {
    pub(crate) description: Option<String>,
    /// A valid SPDX expression, in its canonical spelling.
    pub(crate) license: Option<String>,
    /// The identifiers of the licences that the expression names, in its order.
    pub(crate) license_ids: Vec<String>,
    /// Whether the OSI or the FSF has approved each of those, under a name that is not deprecated.
    pub(crate) is_license_approved: bool,
    /// The name of the file that `license-file` gives. It is among `license_files`.
    pub(crate) license_file: Option<String>,
    /// The author's own licence and notice files in UTF-8, by names without a folder.
    pub(crate) license_files: Files,
    pub(crate) authors: Vec<Author>,
    pub(crate) readme: Option<Readme>,
    pub(crate) repository: Option<String>,
    pub(crate) homepage: Option<String>,
    pub(crate) documentation: Option<String>,
    pub(crate) keywords: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Author {
    /// The address, for an author who gave only that.
    pub(crate) name: String,
    pub(crate) email: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Readme {
    /// Without a folder. Its extension tells the markup.
    pub(crate) file_name: String,
    pub(crate) text: String,
}

impl Package {
    /// One line about the library, for a registry that demands one.
    pub(crate) fn summary(&self, library: &str) -> String {
        let description = self.metadata.description.clone();
        description.unwrap_or_else(|| format!("The {library} library."))
    }

    /// What every package carries: the author's licence files, and the notice that our helpers need.
    pub(crate) fn legal_files(&self) -> Files {
        let mut files = self.metadata.license_files.clone();
        files.insert(NOTICE_FILE.into(), NOTICE.replace("\r\n", "\n").into());
        files
    }
}
