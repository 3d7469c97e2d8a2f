//! `dlpack-gen.toml`. The doc lines of its tables become its JSON Schema.

mod package;

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::package::{ARRAY_LIBRARIES, BuildTable, MetadataTable, PackageTable};
use crate::base::document::{self, Format, Identifier, Keyed, ShortName, Spanned, choice, table};
use crate::base::error::{Error, Problem, Problems, Result};
use crate::base::input::read_source;
use crate::base::limits::DOCUMENT_BYTES;
use crate::base::text::quoted;
use crate::model::Version;
use crate::spec::{Functions, Inputs};

pub(crate) const FILE_NAME: &str = "dlpack-gen.toml";
const MOST_TIMEOUT_SECONDS: i64 = 86_400;

type Text = Spanned<String>;

/// Who can use the generated items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Visibility {
    #[default]
    Public,
    /// Only the crate, assembly or package that holds them.
    Internal,
}

choice!(
    Visibility,
    [
        ("public", Visibility::Public),
        ("internal", Visibility::Internal)
    ]
);

table! {
    /// A project's settings. Paths are relative to this file.
    ConfigFile {
        /// The version of this file format.
        "format" => _format: Spanned<Format>,
        /// The spec. Defaults to the built-in one, which `dlpack-gen spec` prints.
        "spec" => spec: Option<Text>,
        /// Extensions with the project's own values.
        "extend" => extend: Vec<Text>,
        /// Owners in the spec whose values are left out.
        "without" => without: Vec<Spanned<ShortName>>,
        /// A built library with `#[export]` functions, which each output then wraps.
        "library" => library: Option<Text>,
        /// An interface file, whose C functions each output then wraps. `library` is then only packed.
        "interface" => interface: Option<Text>,
        /// Hand-written files whose regions are kept fresh.
        "regions" => regions: Vec<Text>,
        /// Settings for regions, by the name that a marker gives as `template=NAME`.
        "template" => templates: Keyed<TemplateTable>,
        /// A file of plain text, such as a licence, that starts each generated file as a comment.
        /// Text that would end the comment gets a space in it. A file that has no comments gets no
        /// header.
        "header" => header: Option<Text>,
        /// What to generate. With no outputs and no regions, all five languages go to `bindings`.
        "output" => outputs: Vec<OutputTable>,
        /// How `pack` and `develop` build the crate.
        "build" => build: Option<BuildTable>,
        /// The packages that `pack` makes, by language.
        "package" => packages: Keyed<PackageTable>,
        /// What packages say about the library, in place of what `Cargo.toml` says.
        "metadata" => metadata: Option<MetadataTable>,
        /// How to run plugins, by language.
        "plugins" => plugins: Keyed<PluginTable>,
        /// The defaults of `dlpack-gen verify`.
        "verify" => verify: Option<VerifyTable>,
        /// The settings of `dlpack-gen audit`.
        "audit" => audit: Option<AuditTable>,
    }
}

table! {
    /// One language's bindings.
    OutputTable {
        /// `rust`, `c`, `csharp`, `java`, `python`, or a plugin's name.
        "lang" => language: Text,
        /// The folder that the files go to. Defaults to `bindings/<lang>`.
        "dir" => dir: Option<Text>,
        /// In place of `dir`, where the output is one file, as Rust and the C# ABI are: that file.
        "file" => file: Option<Text>,
        /// The C# namespace, or the Java or Python package. It is escaped as other names are.
        /// Defaults to `DLPack`, `dlpack` and `dlpack_ctypes`.
        "namespace" => namespace: Option<Text>,
        /// Who can use the items, in Rust, C# and Java. Defaults to `public`.
        "visibility" => visibility: Option<Spanned<Visibility>>,
        /// Whether to emit the tensor helpers. They need DLPack 1.1 or later. Defaults to true
        /// where the spec has what they need, and to false with `file`.
        "helpers" => helpers: Option<Spanned<bool>>,
        /// Whether to emit the files that make the folder a package: `CMakeLists.txt`, `.csproj`,
        /// `pyproject.toml`. Defaults to true, and to false with `file`.
        "build_files" => build_files: Option<Spanned<bool>>,
        /// An earlier version of the ABI to emit: only its items, under today's names.
        "version" => version: Option<Spanned<Version>>,
        /// Strings that only this back end knows. In Java, a `release` below "22" gives only the
        /// constants, and `package` names a wrapper's package.
        "settings" => settings: Keyed<Text>,
        /// In place of the config's `header`. An empty string means none.
        "header" => header: Option<Text>,
        /// A program and its arguments, which formats a source file from stdin to stdout. It runs
        /// in this file's folder, with no shell, and `{file}` in an argument is the file's path. A
        /// built-in language's build files are not formatted, and all of a plugin's files are.
        "formatter" => formatter: Vec<Text>,
    }
}

table! {
    /// Settings that regions share. Each is as in a marker.
    TemplateTable {
        /// The text for one member, with placeholders such as `{name}` and `{value}`.
        "line" => line: Option<Text>,
        /// What follows each line but the last.
        "sep" => separator: Option<Text>,
        /// What follows the last line.
        "last" => last: Option<Text>,
        /// The line for a number that no member has, in an array that the numbers index.
        "gap" => gap: Option<Text>,
        /// In place of `line`, by member.
        "line_for" => lines_for: Keyed<Text>,
        /// What `{type}` gives, by the spec's type or by a field's name.
        "type" => types: Keyed<Text>,
        /// The target that `{offset}` is for.
        "target" => target: Option<Text>,
        /// `on`, `off`, or `keep` for the region's own comments.
        "docs" => docs: Option<Text>,
        /// Only this vendor's values, or with the spec's name only upstream's.
        "owner" => owner: Option<Text>,
        /// Only what an earlier version had.
        "version" => version: Option<Text>,
        /// Only these members and ranges such as `cpu..metal`, in this order.
        "only" => only: Vec<Text>,
        /// Members and ranges to leave out.
        "except" => except: Vec<Text>,
        /// The project's name, by member.
        "rename" => renames: Keyed<Text>,
        /// Further names, each with a line of its own, by member.
        "alias" => aliases: Keyed<Vec<Text>>,
    }
}

table! {
    /// How to run a plugin.
    PluginTable {
        /// The program and its arguments, run in this file's folder. Defaults to `dlpack-gen-<lang>`.
        "command" => command: Vec<Text>,
        /// How long it may take. Defaults to 60.
        "timeout_seconds" => timeout_seconds: Option<Spanned<i64>>,
    }
}

table! {
    /// The defaults of `dlpack-gen verify`.
    VerifyTable {
        /// The C headers to compare with. Defaults to the installed ones.
        "headers" => headers: Vec<Text>,
        /// Target triples. Defaults to all.
        "targets" => targets: Vec<Text>,
        /// Folders of files that the headers include.
        "include_dirs" => include_dirs: Vec<Text>,
    }
}

table! {
    /// The settings of `dlpack-gen audit`.
    AuditTable {
        /// Globs of paths that are not read.
        "exclude" => exclude: Vec<Text>,
        /// Findings that are not reported.
        "allow" => allow: Vec<AllowTable>,
    }
}

table! {
    /// Silences the findings that fit all of the keys given.
    AllowTable {
        /// A glob of paths.
        "path" => path: Option<Text>,
        /// A rule's id, such as `missing-members`.
        "rule" => rule: Option<Text>,
        /// The spec's name for an item, such as `kDLHexagon` or `DLTensor.shape`.
        "item" => item: Option<Text>,
    }
}

/// A config that has been read and checked.
pub(crate) struct Config {
    pub(crate) path: PathBuf,
    pub(crate) file: ConfigFile,
}

impl Config {
    /// The nearest config in the working directory or above it.
    pub(crate) fn find() -> Option<PathBuf> {
        Self::find_from(&std::env::current_dir().ok()?)
    }

    /// The nearest config in an absolute folder or above it.
    pub(crate) fn find_from(start: &Path) -> Option<PathBuf> {
        start
            .ancestors()
            .map(|folder| folder.join(FILE_NAME))
            .find(|path| path.exists())
    }

    /// No plugin may have a name that `is_built_in`.
    pub(crate) fn read(path: &Path, is_built_in: fn(&str) -> bool) -> Result<Self> {
        let mut problems = Problems::default();
        let file: ConfigFile = document::parse(&read_source(path, DOCUMENT_BYTES)?, &mut problems)?;
        file.outputs
            .iter()
            .for_each(|output| output.check(&mut problems));
        for (language, package) in &file.packages.0 {
            package.check(&language.value, &mut problems);
        }
        for (name, plugin) in &file.plugins.0 {
            if is_built_in(&name.value) {
                let message = format!(
                    "`{}` is built in; expected another name for a plugin",
                    name.value
                );
                problems.push(Problem::at(&name.place, message));
            }
            check_timeout(plugin.timeout_seconds.as_ref(), &mut problems);
        }
        problems.finish()?;
        Ok(Self {
            path: path.into(),
            file,
        })
    }

    /// The folder that the config's paths start from.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// A path that the config names. Either slash parts it, so one file serves every system.
    pub(crate) fn resolve(&self, path: &Text) -> PathBuf {
        self.folder().join(path.value.replace('\\', "/"))
    }

    /// The program that a command names, and the absolute folder that it runs in.
    pub(crate) fn program(&self, name: &Text) -> Result<(PathBuf, PathBuf)> {
        let folder = std::path::absolute(self.folder().join("."))
            .map_err(|cause| Error::io("find", self.folder(), &cause))?;
        match name.value.contains(['/', '\\']) {
            true => Ok((folder.join(&name.value), folder)),
            false => Ok((name.value.clone().into(), folder)),
        }
    }

    pub(crate) fn plugin(&self, language: &str) -> Option<&PluginTable> {
        let mut tables = self.file.plugins.0.iter();
        tables.find_map(|(name, table)| (name.value == language).then_some(table))
    }

    pub(crate) fn package(&self, language: &str) -> Option<&PackageTable> {
        let mut tables = self.file.packages.0.iter();
        tables.find_map(|(name, table)| (name.value == language).then_some(table))
    }

    /// The library that the flag names, or else the config.
    pub(crate) fn library(config: Option<&Self>, flag: Option<&Path>) -> Option<PathBuf> {
        let named = || Some(config?.resolve(config?.file.library.as_ref()?));
        flag.map(Into::into).or_else(named)
    }

    /// The interface file that the flag names, or else the config.
    pub(crate) fn interface(config: Option<&Self>, flag: Option<&Path>) -> Option<PathBuf> {
        let named = || Some(config?.resolve(config?.file.interface.as_ref()?));
        flag.map(Into::into).or_else(named)
    }

    /// The functions that flags name, or else the config.
    pub(crate) fn functions(config: Option<&Self>, flags: Option<Functions>) -> Option<Functions> {
        flags.or_else(|| Functions::of(Self::library(config, None), Self::interface(config, None)))
    }

    /// The inputs that flags name, with the config's for those that they leave open.
    pub(crate) fn inputs(config: Option<&Self>, mut flags: Inputs) -> Inputs {
        let Some(config) = config else { return flags };
        let file = &config.file;
        if flags.spec.is_none() {
            flags.spec = file.spec.as_ref().map(|path| config.resolve(path));
        }
        if flags.extensions.is_empty() {
            flags.extensions = file
                .extend
                .iter()
                .map(|path| config.resolve(path))
                .collect();
        }
        if flags.without.is_empty() {
            flags.without = file
                .without
                .iter()
                .map(|owner| owner.value.0.clone())
                .collect();
        }
        flags
    }
}

impl OutputTable {
    fn check(&self, problems: &mut Problems) {
        if let (Some(dir), Some(file)) = (&self.dir, &self.file) {
            let problem = Problem::at(&file.place, "expected `dir` or `file`, found both");
            problems.push(problem.label(&dir.place, ""));
        }
        if let Some(namespace) = &self.namespace
            && let Err(message) = check_namespace(&namespace.value)
        {
            problems.push(Problem::at(&namespace.place, message));
        }
    }
}

fn check_timeout(seconds: Option<&Spanned<i64>>, problems: &mut Problems) {
    if let Some(seconds) = seconds.filter(|it| !(1..=MOST_TIMEOUT_SECONDS).contains(&it.value)) {
        let found = seconds.value;
        let message = format!("expected 1 to {MOST_TIMEOUT_SECONDS} seconds, found {found}");
        problems.push(Problem::at(&seconds.place, message));
    }
}

pub(crate) fn check_namespace(namespace: &str) -> Result<(), String> {
    // A leading underscore is how Python marks a private package.
    if namespace
        .split('.')
        .all(|part| Identifier::accepts(part.strip_prefix('_').unwrap_or(part)))
    {
        return Ok(());
    }
    Err(format!(
        "expected a namespace such as `acme.tensors`, found {}",
        quoted(namespace)
    ))
}
