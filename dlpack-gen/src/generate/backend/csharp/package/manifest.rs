//! The nuspec, with the files that it names and nuget.org's rules for them.

use askama::Template;

use super::extension;
use crate::base::error::{Error, Result};
use crate::base::text::{joined, quoted};
use crate::generate::backend::comment::escape_markup;
use crate::generate::backend::packaging::{Files, Job, Metadata, Readme};

/// NuGet's own tools refuse a longer one.
const ID_CHARACTERS: usize = 100;
/// The limits of nuget.org.
const VERSION_CHARACTERS: usize = 64;
const TEXT_CHARACTERS: usize = 4000;
const FILE_BYTES: usize = 1 << 20;

const README: &str = "README.md";

#[derive(Template)]
#[template(path = "csharp/package/Package.nuspec.j2", escape = "none")]
pub(super) struct Manifest<'a> {
    job: &'a Job<'a>,
    metadata: &'a Metadata,
    id: &'a str,
    frameworks: &'a [&'a str],
    dependencies: &'a [Dependency<'a>],
}

/// A package that the hand-written files need.
pub(super) struct Dependency<'a> {
    pub(super) id: &'a str,
    /// The lowest version, or a range.
    pub(super) version: &'a str,
}

enum License<'a> {
    Expression(&'a str),
    /// By its path in the package.
    File(String),
    Missing,
}

impl<'a> Manifest<'a> {
    pub(super) fn new(
        job: &'a Job<'a>,
        id: &'a str,
        frameworks: &'a [&'a str],
        dependencies: &'a [Dependency<'a>],
    ) -> Result<Self> {
        if !is_id(id) {
            let message = format!(
                "expected a NuGet package's `name` such as `Acme.Knn`, found {}",
                quoted(id)
            );
            return Err(Error::new(message).help(format!(
                "it has up to {ID_CHARACTERS} ASCII letters, digits and underscores, with single dots or hyphens between them"
            )));
        }
        Ok(Self {
            job,
            metadata: &job.package.metadata,
            id,
            frameworks,
            dependencies,
        })
    }

    /// The readme, the licences and the notices.
    pub(super) fn files(&self) -> Files {
        let legal = self.job.package.legal_files().into_iter();
        let readme = self
            .readme()
            .map(|it| (README.into(), it.text.clone().into()));
        (legal
            .map(|(name, text)| (legal_path(&name), text))
            .chain(readme))
        .collect()
    }

    /// What would keep the package from nuget.org, and what had to be left out.
    pub(super) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let mut check = |key: &str, found: usize, most: usize, unit: &str| {
            if found > most {
                warnings.push(format!(
                    "`{key}` has {found} {unit}, and nuget.org takes at most {most}"
                ));
            }
        };
        for (key, text, most) in [
            (
                "version",
                self.job.interface.version.clone(),
                VERSION_CHARACTERS,
            ),
            ("description", self.description(), TEXT_CHARACTERS),
            ("authors", self.authors(), TEXT_CHARACTERS),
            ("keywords", self.tags(), TEXT_CHARACTERS),
        ] {
            check(key, text.encode_utf16().count(), most, "characters");
        }
        check(
            "readme",
            self.readme().map_or(0, |it| it.text.len()),
            FILE_BYTES,
            "bytes",
        );

        if let (Some(readme), None) = (&self.metadata.readme, self.readme()) {
            let name = quoted(&readme.file_name);
            warnings.push(format!(
                "NuGet takes only Markdown as a `readme`, so {name} is left out"
            ));
        }
        if let (Some(license), License::Missing) = (&self.metadata.license, self.license()) {
            warnings.push(format!(
                "nuget.org does not take {} as a `license`; give its text as `license-file`",
                quoted(license)
            ));
        }
        warnings
    }

    fn description(&self) -> String {
        self.job.package.summary(&self.job.interface.name)
    }

    fn authors(&self) -> String {
        match &self.metadata.authors[..] {
            [] => self.id.into(),
            authors => joined(authors.iter().map(|it| &it.name), ", "),
        }
    }

    fn tags(&self) -> String {
        joined(
            self.metadata.keywords.iter().map(|it| it.replace(' ', "-")),
            " ",
        )
    }

    fn project_url(&self) -> Option<&String> {
        let Metadata {
            homepage,
            documentation,
            repository,
            ..
        } = self.metadata;
        let mut urls = [homepage, documentation, repository].into_iter().flatten();
        urls.find(|it| it.starts_with("https://") || it.starts_with("http://"))
    }

    fn readme(&self) -> Option<&Readme> {
        let is_markdown =
            |it: &&Readme| matches!(extension(&it.file_name).as_deref(), Some("md" | "markdown"));
        self.metadata.readme.as_ref().filter(is_markdown)
    }

    /// nuget.org takes an expression only of approved licences. Any other has to be a file.
    fn license(&self) -> License<'_> {
        let metadata = self.metadata;
        if let Some(expression) = &metadata.license
            && metadata.is_license_approved
        {
            return License::Expression(expression);
        }
        let files = metadata.license_files.keys();
        let texts =
            Vec::from_iter(files.filter(|it| !it.to_ascii_uppercase().starts_with("NOTICE")));
        match (&metadata.license_file, &texts[..]) {
            (Some(name), _) | (None, &[name]) => License::File(legal_path(name)),
            (None, _) => License::Missing,
        }
    }
}

impl<'a> Dependency<'a> {
    /// Both parts go into XML as they are.
    pub(super) fn parse(text: &'a str) -> Result<Self> {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || ".+-,[]() ".contains(it);
        match text.split_once(' ') {
            Some((id, version)) if is_id(id) && version.chars().all(is_plain) => {
                let version = version.trim();
                Ok(Self { id, version })
            }
            _ => Err(Error::new(format!(
                "expected a NuGet dependency such as `Acme.Core 1.2.0` or `Acme.Core [1.2, 2)`, found {}",
                quoted(text)
            ))),
        }
    }
}

fn is_id(id: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    id.len() <= ID_CHARACTERS && id.split(['.', '-']).all(is_word)
}

/// A path that needs no escaping in a URL, and has an extension that NuGet allows for a licence.
fn legal_path(name: &str) -> String {
    let spell = |it: char| match it.is_ascii_alphanumeric() || "._-".contains(it) {
        true => it.to_string(),
        false => format!("_{:x}", u32::from(it)),
    };
    let suffix = match extension(name).as_deref() {
        None | Some("txt" | "md") => "",
        Some(_) => ".txt",
    };
    format!(
        "licenses/{}{suffix}",
        String::from_iter(name.chars().map(spell))
    )
}

/// Text for an element or an attribute.
fn xml(text: impl AsRef<str>) -> String {
    escape_markup(text.as_ref()).replace('"', "&quot;")
}
