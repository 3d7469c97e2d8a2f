//! An artifact's coordinates, its pom and its files in a repository.

use askama::Template;
use md5::Md5;
use sha1::Sha1;
use sha2::Digest;

use crate::base::error::{Error, Result};
use crate::base::text::{joined, quoted};
use crate::generate::backend::comment::escape_markup;
use crate::generate::backend::packaging::{Files, Metadata, Package};
use crate::generate::backend::{MARKER, render};

pub(super) struct Coordinates {
    pub(super) group: String,
    pub(super) artifact: String,
    pub(super) version: String,
}

#[derive(Template)]
#[template(path = "java/package/pom.xml.j2", escape = "none")]
pub(super) struct Artifact<'a> {
    pub(super) coordinates: &'a Coordinates,
    pub(super) description: String,
    pub(super) metadata: &'a Metadata,
    pub(super) dependencies: &'a [Coordinates],
}

impl Coordinates {
    /// With no name of the author's, they follow the Java package.
    pub(super) fn of_library(package: &Package, java_package: &str, version: &str) -> Result<Self> {
        let Some(name) = &package.name else {
            let artifact = java_package.rsplit('.').next().unwrap_or(java_package);
            return Ok(Self::new(java_package, artifact, version));
        };
        match name.split_once(':') {
            Some((group, artifact)) if is_id(group) && is_id(artifact) => {
                Ok(Self::new(group, artifact, version))
            }
            _ => Err(misspelt("a Java `name` such as `com.acme:knn`", name)),
        }
    }

    pub(super) fn of_dependencies(package: &Package) -> Result<Vec<Self>> {
        let parse = |text: &String| match Vec::from_iter(text.split(':'))[..] {
            [group, artifact, version]
                if is_id(group) && is_id(artifact) && !version.is_empty() =>
            {
                Ok(Self::new(group, artifact, version))
            }
            _ => Err(misspelt(
                "a Java dependency such as `org.acme:maths:1.2`",
                text,
            )),
        };
        package.dependencies.iter().map(parse).collect()
    }

    /// Their group is below this library's, so two libraries never publish the same coordinates.
    pub(super) fn of_helpers(&self, artifact: &str, version: &str) -> Self {
        let group = format!("{}.{}", self.group, self.artifact);
        Self::new(&group, artifact, version)
    }

    /// The relative path from its jar to another's, which is below the same group's folder.
    pub(super) fn path_to(&self, other: &Self) -> String {
        let below = &other.folder()[self.group.len() + 1..];
        format!("../../{below}/{}.jar", other.stem())
    }

    fn new(group: &str, artifact: &str, version: &str) -> Self {
        Self {
            group: group.into(),
            artifact: artifact.into(),
            version: version.into(),
        }
    }

    /// The start of each file's name.
    fn stem(&self) -> String {
        format!("{}-{}", self.artifact, self.version)
    }

    /// Its place in a repository.
    fn folder(&self) -> String {
        let group = self.group.replace('.', "/");
        format!("{group}/{}/{}", self.artifact, self.version)
    }
}

impl Artifact<'_> {
    /// The three jars and the pom, each with the checksums that Maven Central demands.
    pub(super) fn files(&self, jar: Vec<u8>, sources: Vec<u8>, javadoc: Vec<u8>) -> Result<Files> {
        let start = format!("{}/{}", self.coordinates.folder(), self.coordinates.stem());
        let mut files = Files::new();
        for (ending, bytes) in [
            (".jar", jar),
            ("-sources.jar", sources),
            ("-javadoc.jar", javadoc),
            (".pom", render(self)?.into_bytes()),
        ] {
            files.insert(
                format!("{start}{ending}.md5"),
                hex(&Md5::digest(&bytes)).into(),
            );
            files.insert(
                format!("{start}{ending}.sha1"),
                hex(&Sha1::digest(&bytes)).into(),
            );
            files.insert(format!("{start}{ending}"), bytes);
        }
        Ok(files)
    }

    fn url(&self) -> Option<&String> {
        (self.metadata.homepage.as_ref()).or(self.metadata.repository.as_ref())
    }

    /// Each name, and the address of its text if SPDX has one.
    fn licenses(&self) -> Vec<(String, Option<String>)> {
        let listed = self.metadata.license_ids.iter().map(|id| {
            let page = format!(
                "https://spdx.org/licenses/{}.html",
                id.trim_end_matches('+')
            );
            (id.clone(), (!id.contains("LicenseRef-")).then_some(page))
        });
        let own = (self.metadata.license_file.iter())
            .filter(|_| self.metadata.license_ids.is_empty())
            .map(|file| (format!("See META-INF/{file} in the jar"), None));
        listed.chain(own).collect()
    }
}

pub(super) fn hex(bytes: &[u8]) -> String {
    joined(bytes.iter().map(|byte| format!("{byte:02x}")), "")
}

/// Maven would take `${name}` for a property, and has no escape for that. A word joiner does not show.
fn text(text: impl AsRef<str>) -> String {
    escape_markup(text.as_ref()).replace("${", "$&#x2060;{")
}

/// Whether Maven accepts it as a group or an artifact, and it stays below its folder.
fn is_id(text: &str) -> bool {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || "_-".contains(it);
    (text.split('.')).all(|part| !part.is_empty() && part.chars().all(is_allowed))
}

fn misspelt(expected: &str, found: &str) -> Error {
    Error::new(format!("expected {expected}, found {}", quoted(found)))
        .help("a group and an artifact have letters, digits, `_`, `-`, and dots between those")
}
