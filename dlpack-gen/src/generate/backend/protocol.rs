//! What goes into and comes out of a back end. For a plugin this is JSON, and so it is public.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::kinds::Kind;
use super::parcel::{PackageRequest, Parcel};
use crate::base::error::{Error, Problem, Problems, Result};
use crate::base::limits;
use crate::base::text::{is_disruptive, joined, printable, quoted};
use crate::model::Model;
use crate::model::interface::{Interface, Status};
use crate::spec::config::{Visibility, check_namespace};

/// Goes up only if a plugin written for the last one could misread a request.
pub(crate) const PROTOCOL: u32 = 1;

/// What a plugin reads from its standard input. Later releases may add keys anywhere.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Request {
    /// The version of this protocol: 1.
    pub(crate) protocol: u32,
    /// A line to put in a comment at the top of each file.
    pub(crate) banner: String,
    /// The same for a file that belongs to the `interface`, so that a run for another library leaves it
    /// alone. It is there only with that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) wrapper_banner: Option<String>,
    pub(crate) options: Options,
    pub(crate) model: Model,
    /// The ways in which a call can fail. Later releases may add some.
    pub(crate) statuses: Vec<Status>,
    /// The size of a `dlpack_error`: a message, and the zero byte that ends it.
    pub(crate) error_bytes: usize,
    /// The most items in one list. A wrapper refuses more as `too_large`, before it converts any.
    pub(crate) most_items: usize,
    /// The functions to wrap. It is there only if the user named a library or an interface file.
    /// A first request has it empty, and only the `kinds` of that reply count. The second has what
    /// needs no other kinds. A cell that is left out becomes a number that neither goes in nor comes out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) interface: Option<Interface>,
    /// It is there only for `pack`, along with `interface`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) package: Option<PackageRequest>,
}

impl Request {
    pub(crate) fn new(model: &Model, interface: Option<&Interface>, options: &Options) -> Self {
        let banner = super::banner(model);
        Self {
            protocol: PROTOCOL,
            banner,
            wrapper_banner: interface.map(super::wrapper_banner),
            options: options.clone(),
            model: model.clone(),
            statuses: Status::all(),
            error_bytes: dlpack_convention::ERROR_BYTES,
            most_items: dlpack_convention::MOST_ITEMS,
            interface: interface.cloned(),
            package: None,
        }
    }
}

/// What the user asked of one output.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Options {
    /// The namespace or package: identifiers with dots between them.
    pub(crate) namespace: Option<String>,
    pub(crate) visibility: Visibility,
    /// Whether to emit tensor helpers beside the ABI.
    pub(crate) helpers: bool,
    /// Whether to emit what makes the folder a package of its own.
    pub(crate) build_files: bool,
    /// Settings that only this back end knows.
    pub(crate) settings: BTreeMap<String, String>,
}

impl Options {
    /// Everything that the model allows.
    pub(crate) fn default_for(model: &Model) -> Self {
        Self {
            helpers: super::fits_helpers(model),
            build_files: true,
            ..Self::default()
        }
    }

    /// Fails on an option or a setting that is set and not among `known`.
    pub(super) fn allow_only(&self, language: &str, known: &[&str]) -> Result<()> {
        let set = (self.namespace.iter().map(|_| "namespace"))
            .chain((self.visibility != Visibility::Public).then_some("visibility"))
            .chain(self.settings.keys().map(String::as_str));
        match set.into_iter().find(|name| !known.contains(name)) {
            Some(name) => Err(Error::new(format!(
                "{language} output has no option {}",
                quoted(name)
            ))
            .help(crate::base::text::suggestion(name, known.iter().copied()))),
            None => Ok(()),
        }
    }

    /// The namespace, or `default`, with each part passed through `escape`.
    pub(super) fn namespace_or(&self, default: &str, escape: fn(&str) -> String) -> Result<String> {
        let namespace = self.namespace.as_deref().unwrap_or(default);
        check_namespace(namespace).map_err(Error::new)?;
        Ok(joined(namespace.split('.').map(escape), "."))
    }
}

/// What a plugin writes to its standard output.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reply {
    #[serde(default)]
    pub(crate) files: Vec<File>,
    #[serde(default)]
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Whether the plugin wraps the functions of a request's `interface`.
    #[serde(default)]
    pub(crate) functions: bool,
    /// What those functions may have in them. Any other function is left out, with a warning. The
    /// default is each kind up to `hold`.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Kind>>")]
    pub(crate) kinds: Option<Vec<String>>,
    /// What to make of a request's `package`. Then `files` is not used.
    #[serde(default)]
    pub(crate) packages: Vec<Parcel>,
}

/// A generated file.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    /// Relative to the output folder, with `/` between its parts.
    pub(crate) path: String,
    pub(crate) content: String,
}

/// A message for the user.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Diagnostic {
    pub(crate) severity: Severity,
    pub(crate) message: String,
}

/// After an error, nothing is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    Error,
    Warning,
    Note,
}

impl Reply {
    pub(super) fn add(&mut self, path: impl Into<String>, content: String) {
        self.files.push(File {
            path: path.into(),
            content,
        });
    }

    /// Its warnings and notes, one line each. Fails if it has an error or a bad path.
    pub(crate) fn warnings(&self, language: &str) -> Result<Vec<String>> {
        let (mut warnings, mut problems) = (Vec::new(), Problems::default());
        for Diagnostic { severity, message } in &self.diagnostics {
            let message = format!(
                "{language}: {}",
                joined(message.lines().map(printable), " ")
            );
            match severity {
                Severity::Error => problems.push(Problem::new(message)),
                Severity::Warning | Severity::Note => warnings.push(message),
            }
        }
        if let Err(fault) = check_paths(&Vec::from_iter(self.files.iter().map(|it| &*it.path))) {
            let message = format!("the back end for `{language}` gave {fault}");
            problems.push(Problem::new(message));
        }
        problems.finish().map(|()| warnings)
    }
}

/// Fails unless each path names its own file below the output folder, on every system.
pub(crate) fn check_paths(paths: &[&str]) -> Result<(), String> {
    if paths.len() > limits::PLUGIN_FILES {
        return Err(format!(
            "{} files; the limit is {}",
            paths.len(),
            limits::PLUGIN_FILES
        ));
    }
    let refuse =
        |path: &str, reason: &str| Err(format!("the path {}, which {reason}", quoted(path)));
    let mut seen = HashSet::new();
    for path in paths {
        // Windows drops the dots and spaces that end a name, which covers `.` and `..`.
        let is_name = |part: &str| !part.is_empty() && !part.ends_with(['.', ' ']);
        if path.starts_with('/') || path.contains(':') {
            return refuse(path, "is absolute; expected a relative one");
        } else if path.split(['/', '\\']).any(|part| part == "..") {
            return refuse(path, "leaves the output folder");
        } else if path.len() > limits::PATH_BYTES
            || path.contains(|character| character == '\\' || is_disruptive(character))
            || !path.split('/').all(is_name)
        {
            return refuse(path, "is not plain names with `/` between them");
        } else if !seen.insert(path.to_lowercase()) {
            return refuse(path, "comes twice");
        }
    }
    for path in paths {
        if path
            .match_indices('/')
            .any(|(end, _)| seen.contains(&path[..end].to_lowercase()))
        {
            return refuse(path, "lies below another of its files");
        }
    }
    Ok(())
}
