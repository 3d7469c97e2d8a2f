//! What a wheel and an sdist both say about themselves.

use std::collections::BTreeMap;
use std::path::Path;
use std::str::FromStr;

use pep440_rs::{Version, VersionSpecifiers};

use super::REQUIRES_PYTHON;
use super::pyproject::{EntryPoints, FILE_NAME, Person, Project};
use super::requirement::{Requirement, is_name, normalized};
use super::version::version;
use crate::base::error::{Error, Result};
use crate::base::text::{is_disruptive, joined, quoted, suggestion};
use crate::generate::backend::Options;
use crate::generate::backend::packaging::{Author, Package};
use crate::model::Cased;
use crate::spec::config::ARRAY_LIBRARIES;

const CLASSIFIERS: [&str; 2] = [
    "Programming Language :: Python :: Implementation :: CPython",
    "Typing :: Typed",
];
/// PyPI refuses a longer summary.
const SUMMARY_CHARACTERS: usize = 512;

/// A package's settings, with those of `[project]` on top.
pub(crate) struct Distribution<'a> {
    name: String,
    version: String,
    summary: String,
    package: &'a Package,
    project: Project,
    requirements: Vec<Requirement>,
    /// By the normal name of each extra.
    extras: BTreeMap<String, Vec<Requirement>>,
}

impl<'a> Distribution<'a> {
    /// `library` and `semantic_version` are those of the library's interface.
    pub(crate) fn new(
        library: &str,
        semantic_version: &str,
        package: &'a Package,
        options: &Options,
    ) -> Result<Self> {
        let project = package.project_file.as_deref().map(Project::parse);
        let project = project.transpose()?.flatten();
        let requirements = requirements(package, options, project.as_ref())?;
        let project = project.unwrap_or_default();
        let name = (package.name.clone().or(project.name.clone()))
            .unwrap_or_else(|| Cased::new(library).snake);
        let mut extras = BTreeMap::new();
        for (extra, texts) in &project.optional_dependencies {
            extras.insert(normalized(checked_name(extra)?, "-"), parse_all(texts)?);
        }
        let distribution = Self {
            name: checked_name(&name)?.into(),
            version: version(semantic_version),
            summary: (project.description.clone()).unwrap_or_else(|| package.summary(library)),
            package,
            project,
            requirements,
            extras,
        };
        distribution.check_project().map(|()| distribution)
    }

    /// Fails if `[project]` says something that the package would not.
    fn check_project(&self) -> Result<()> {
        let (project, metadata) = (&self.project, &self.package.metadata);
        let differs = |given: &Option<toml::Value>, ours: Option<&str>| {
            (given.as_ref()).is_some_and(|it| ours.is_none() || it.as_str() != ours)
        };
        let name = normalized(&self.name, "-");
        let version = Version::from_str(&self.version).ok();
        let readme = metadata.readme.as_ref().map(|it| &*it.file_name);
        let is_licence = |name: &String| metadata.license_files.contains_key(name);
        let conflict = if (project.name.iter()).any(|it| normalized(it, "-") != name) {
            Some(("name", "`name` under [package.python]"))
        } else if (project.version.iter()).any(|it| Version::from_str(it).ok() != version) {
            Some(("version", "the library's version"))
        } else if differs(&project.readme, readme) {
            Some(("readme", "the crate's `readme`"))
        } else if differs(&project.license, metadata.license.as_deref()) {
            Some(("license", "the crate's `license`"))
        } else if !project.license_files.iter().all(is_licence) {
            Some(("license-files", "the crate's licence files"))
        } else {
            None
        };
        if let Some((key, other)) = conflict {
            let message = format!("`{key}` in {FILE_NAME} differs from {other}");
            return Err(Error::new(message).help(match key {
                "name" => "keep only the one in pyproject.toml".into(),
                _ => format!("make them the same, or move `{key}` to `dynamic`"),
            }));
        }
        match &project.requires_python {
            Some(text) if VersionSpecifiers::from_str(text).is_err() => Err(Error::new(format!(
                "`requires-python` in {FILE_NAME} must be like `>=3.10`, found {}",
                quoted(text)
            ))),
            _ => Ok(()),
        }
    }

    /// The name and the version, as the names of files start.
    pub(crate) fn stem(&self) -> String {
        format!("{}-{}", normalized(&self.name, "_"), self.version)
    }

    /// What an install needs, without the extras.
    pub(crate) fn dependencies(&self) -> Vec<String> {
        self.requirements.iter().map(ToString::to_string).collect()
    }

    /// What PyPI would refuse, though pip takes it.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let all = self
            .requirements
            .iter()
            .chain(self.extras.values().flatten());
        let by_url = (all.filter(|it| it.has_url)).map(|it| {
            format!(
                "PyPI refuses a dependency by URL, as that on `{}` is",
                it.name
            )
        });
        let local = (self.version.contains('+')).then(|| {
            let version = &self.version;
            format!("PyPI refuses the version {version}; it takes no `+`, and of pre-releases only alpha, beta, rc and dev")
        });
        by_url.chain(local).collect()
    }

    pub(super) fn entry_points(&self) -> BTreeMap<String, EntryPoints> {
        let mut groups = self.project.entry_points.clone();
        groups.insert("console_scripts".into(), self.project.scripts.clone());
        groups.insert("gui_scripts".into(), self.project.gui_scripts.clone());
        groups.retain(|_, entries| !entries.is_empty());
        groups
    }

    /// The text of a wheel's `METADATA`, and of an sdist's `PKG-INFO`.
    pub(crate) fn core_metadata(&self) -> String {
        let (project, metadata) = (&self.project, &self.package.metadata);
        let (content_type, body) = match &metadata.readme {
            Some(readme) if !readme.text.trim().is_empty() => {
                (content_type(&readme.file_name), &readme.text)
            }
            _ => ("text/plain", &self.summary),
        };
        let authors = (project.authors.clone())
            .unwrap_or_else(|| metadata.authors.iter().map(person).collect());
        let keywords = project.keywords.as_ref().unwrap_or(&metadata.keywords);
        let classifiers =
            (project.classifiers.clone()).unwrap_or_else(|| CLASSIFIERS.map(String::from).into());
        let requires_python = project
            .requires_python
            .as_deref()
            .unwrap_or(REQUIRES_PYTHON);

        let mut fields = Fields::default();
        fields.add("Metadata-Version", ["2.4"]);
        fields.add("Name", [&self.name]);
        fields.add("Version", [&self.version]);
        fields.add(
            "Summary",
            [format!("{:.SUMMARY_CHARACTERS$}", self.summary)],
        );
        fields.add("Keywords", [keywords.join(",")]);
        fields.add_people("Author", &authors);
        fields.add_people("Maintainer", &project.maintainers);
        fields.add("License-Expression", &metadata.license);
        fields.add("License-File", self.package.legal_files().keys());
        fields.add("Classifier", classifiers);
        fields.add("Project-URL", self.urls());
        fields.add("Requires-Python", [requires_python]);
        fields.add("Requires-Dist", &self.requirements);
        for (extra, requirements) in &self.extras {
            fields.add("Provides-Extra", [extra]);
            let requirements = requirements.iter().map(|it| it.clone().for_extra(extra));
            fields.add("Requires-Dist", requirements);
        }
        fields.add("Description-Content-Type", [content_type]);
        format!("{}\n{}\n", fields.0, body.trim_end())
    }

    fn urls(&self) -> Vec<String> {
        if let Some(urls) = &self.project.urls {
            return Vec::from_iter(urls.iter().map(|(label, url)| format!("{label}, {url}")));
        }
        let metadata = &self.package.metadata;
        let urls = [
            ("Homepage", &metadata.homepage),
            ("Documentation", &metadata.documentation),
            ("Repository", &metadata.repository),
        ];
        (urls.iter())
            .filter_map(|(label, url)| Some(format!("{label}, {}", url.as_ref()?)))
            .collect()
    }
}

/// The headers of the metadata, which has the form of an email.
#[derive(Default)]
struct Fields(String);

impl Fields {
    /// A line for each value that is not empty.
    fn add(&mut self, key: &str, values: impl IntoIterator<Item = impl ToString>) {
        for value in values.into_iter().map(|it| it.to_string()) {
            if !value.is_empty() {
                self.0 += &format!("{key}: {}\n", value.replace(is_disruptive, " "));
            }
        }
    }

    fn add_people(&mut self, role: &str, people: &[Person]) {
        let without_email = people.iter().filter(|it| it.email.is_none());
        self.add(role, [joined(without_email.flat_map(|it| &it.name), ", ")]);
        self.add(
            &format!("{role}-email"),
            [joined(people.iter().filter_map(mailbox), ", ")],
        );
    }
}

fn person(author: &Author) -> Person {
    Person {
        name: Some(author.name.clone()).filter(|it| Some(it) != author.email.as_ref()),
        email: author.email.clone(),
    }
}

fn mailbox(person: &Person) -> Option<String> {
    let email = person.email.as_ref()?;
    Some(match &person.name {
        // Unquoted, a comma would start another address.
        Some(name) if name.contains(|it| "()<>[]:;@\\,.\"".contains(it)) => {
            let name = name.replace('\\', "\\\\").replace('"', "\\\"");
            format!("\"{name}\" <{email}>")
        }
        Some(name) => format!("{name} <{email}>"),
        None => email.clone(),
    })
}

fn content_type(readme: &str) -> &'static str {
    let extension = Path::new(readme).extension().unwrap_or_default();
    match extension.to_ascii_lowercase().to_str() {
        Some("md" | "markdown") => "text/markdown",
        Some("rst") => "text/x-rst",
        _ => "text/plain",
    }
}

fn checked_name(name: &str) -> Result<&str> {
    match is_name(name) {
        true => Ok(name),
        false => Err(Error::new(format!(
            "expected a Python package's `name` such as `acme-knn`, found {}",
            quoted(name)
        ))),
    }
}

fn parse_all(texts: &[String]) -> Result<Vec<Requirement>> {
    texts.iter().map(|it| Requirement::parse(it)).collect()
}

fn requirements(
    package: &Package,
    options: &Options,
    project: Option<&Project>,
) -> Result<Vec<Requirement>> {
    let listed = parse_all(project.map_or(&[], |it| &it.dependencies))?;
    let mut all = listed.clone();
    let ours = parse_all(&package.dependencies)?.into_iter();
    all.extend(ours.filter(|it| !listed.contains(it)));
    if let Some(arrays) = options.settings.get("arrays") {
        if !ARRAY_LIBRARIES.contains(&arrays.as_str()) {
            let message = format!(
                "`arrays` must name an array library, found {}",
                quoted(arrays)
            );
            return Err(Error::new(message).help(suggestion(arrays, ARRAY_LIBRARIES)));
        }
        if all.iter().all(|it| it.name != *arrays) {
            all.push(Requirement::parse(arrays)?);
        }
    }
    match all.get(listed.len()) {
        Some(added) if project.is_some_and(|it| !it.is_dynamic("dependencies")) => {
            let message = format!(
                "[package.python] needs `{}`, which [project] in {FILE_NAME} lacks",
                added.name
            );
            Err(Error::new(message)
                .help("list it in `dependencies` there, or put that key in `dynamic`"))
        }
        _ => Ok(all),
    }
}
