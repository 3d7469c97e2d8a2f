//! Compiles a package's assemblies.
//!
//! No registry has the helpers, so each package carries their assembly. Of the copies in a program's
//! packages, .NET takes the one with the highest version, and all wrappers then share its `Tensor`. So a
//! name and a version must stand for one content, and a later version must serve the earlier wrappers.

use std::borrow::Cow;
use std::collections::BTreeSet;

use askama::Template;
use sha2::{Digest, Sha256};

use super::extension;
use super::manifest::Dependency;
use crate::base::error::{Error, Result};
use crate::base::text::{joined, quoted};
use crate::generate::backend::csharp::{CSharp, helper_namespace, package_version, wrapper};
use crate::generate::backend::packaging::{Compiler, Files, Job, files_of};
use crate::generate::backend::{Backend, Options, Reply, render};
use crate::model::Model;
use crate::spec::Inputs;
use crate::spec::config::Visibility;

const DOTNET: Compiler = Compiler {
    program: "dotnet",
    needs: "the .NET SDK 8 or later",
    environment: &[("DOTNET_NOLOGO", "1")],
};
const BUILD: &[&str] = &[
    "build",
    "Pack.proj",
    "--configuration=Release",
    "--disable-build-servers",
    "--verbosity=quiet",
    "-consoleLoggerParameters:NoSummary;ErrorsOnly",
    "-noAutoResponse",
];
const FRAMEWORKS: [&str; 2] = ["net8.0", "netstandard2.1"];

/// The text of a file in `templates/csharp/package`.
macro_rules! fixed {
    ($file:literal) => {
        include_str!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/templates/csharp/package/",
            $file
        ))
    };
}

pub(super) struct Assemblies<'a> {
    job: &'a Job<'a>,
    /// The wrapper's.
    pub(super) class: String,
    pub(super) frameworks: Vec<&'static str>,
    /// The name and the version of the helpers' assembly. Internal helpers are in the wrapper's.
    helpers: Option<(String, String)>,
    sources: Files,
}

#[derive(Template)]
#[template(path = "csharp/package/Project.csproj.j2", escape = "none")]
struct Project<'a> {
    name: &'a str,
    version: &'a str,
    frameworks: &'a [&'a str],
    is_library: bool,
    /// The assembly that it refers to.
    helpers: Option<&'a str>,
    dependencies: &'a [Dependency<'a>],
}

impl<'a> Assemblies<'a> {
    pub(super) fn new(job: &'a Job<'a>, warnings: &mut Vec<String>) -> Result<Self> {
        let mut options = Options {
            build_files: false,
            ..job.options.clone()
        };
        options.allow_only("csharp", &["frameworks", "namespace", "visibility"])?;
        let frameworks = frameworks(options.settings.remove("frameworks").as_deref())?;

        let shared_model = shared_model(job.model)?;
        let is_shared = shared_model.is_some();
        let model = &*shared_model.map_or(Cow::Borrowed(job.model), Cow::Owned);
        let helper_files = files_of(CSharp.generate(model, &options)?);
        let mut wrapper = Reply::default();
        let class = wrapper::add(&mut wrapper, model, job.interface, &options)?;
        let written = hand_written(&job.package.sources, warnings);

        let helpers = match options.visibility {
            Visibility::Public => {
                let name = helpers_name(model, &options, is_shared, &helper_files)?;
                if !is_shared && options.namespace.is_none() {
                    warnings.push(
                        "the spec is not the built-in one, so the C# helpers would clash with those of \
                         other NuGet packages; give the C# `[[output]]` a `namespace`"
                            .into(),
                    );
                }
                Some((name, package_version(model)))
            }
            Visibility::Internal if written.is_empty() => {
                let message =
                    "with `visibility = \"internal\"`, the NuGet package has nothing public";
                return Err(Error::new(message).help("add `sources` to [package.csharp]"));
            }
            Visibility::Internal => None,
        };
        let helpers_folder = match helpers {
            Some(_) => "helpers/generated",
            None => "library/generated",
        };
        let sources = (below(helpers_folder, helper_files))
            .chain(below("library/generated", files_of(wrapper)))
            .chain(below("library/sources", written));
        Ok(Self {
            job,
            class,
            frameworks,
            helpers,
            sources: sources.collect(),
        })
    }

    /// The package's `lib` folder.
    pub(super) fn build(&self, id: &str, dependencies: &[Dependency<'_>]) -> Result<Files> {
        let library = Project {
            name: &wrapper::assembly_name(id),
            version: &self.job.interface.version,
            frameworks: &self.frameworks,
            is_library: true,
            helpers: self.helpers.as_ref().map(|(name, _)| name.as_str()),
            dependencies,
        };
        let helpers = self.helpers.as_ref().map(|(name, version)| Project {
            name,
            version,
            frameworks: &self.frameworks,
            is_library: false,
            helpers: None,
            dependencies: &[],
        });
        let mut sources = self.sources.clone();
        sources.insert("Pack.proj".into(), fixed!("Pack.proj").into());
        sources.insert("Directory.Build.props".into(), fixed!("Pack.props").into());
        sources.insert("library/Library.csproj".into(), render(&library)?.into());
        if let Some(helpers) = &helpers {
            sources.insert("helpers/Helpers.csproj".into(), render(helpers)?.into());
        }
        let mut built = DOTNET
            .run(BUILD, &sources)
            .map_err(|it| self.explained(it))?;

        let mut files = Files::new();
        for (folder, project) in [("Library", Some(&library)), ("Helpers", helpers.as_ref())] {
            for path in project.into_iter().flat_map(Project::outputs) {
                let bytes = (built.remove(&format!("{folder}/{path}")))
                    .ok_or_else(|| Error::new(format!("`dotnet build` made no {path}")))?;
                files.insert(format!("lib/{path}"), bytes);
            }
        }
        Ok(files)
    }

    /// The compiler's errors name the framework that each is for.
    fn explained(&self, error: Error) -> Error {
        let text = error.to_string();
        let is_for = |framework| text.contains(&format!("TargetFramework={framework}"));
        if is_for("netstandard2.1") && !is_for("net8.0") && self.frameworks.len() > 1 {
            return error.help(
                "this fails only for .NET Standard; to do without that, add \
                 `settings.frameworks = \"net8.0\"` to [package.csharp]",
            );
        }
        error
    }
}

impl Project<'_> {
    fn outputs(&self) -> impl Iterator<Item = String> {
        let name = self.name;
        (self.frameworks.iter())
            .flat_map(move |it| ["dll", "xml"].map(|end| format!("{it}/{name}.{end}")))
    }

    /// The version's numbers, as far as an assembly can hold them.
    fn assembly_version(&self) -> String {
        let numbers = self.version.split(['-', '+']).next().unwrap_or_default();
        let fitting = |it: &str| it.parse().unwrap_or(u16::MAX).min(u16::MAX - 1);
        joined(numbers.split('.').map(fitting), ".")
    }
}

fn frameworks(setting: Option<&str>) -> Result<Vec<&'static str>> {
    let Some(setting) = setting else {
        return Ok(FRAMEWORKS.into());
    };
    let wanted = Vec::from_iter(setting.split(';').map(str::trim));
    if wanted.iter().any(|it| !FRAMEWORKS.contains(it)) {
        return Err(Error::new(format!(
            "expected C#'s `frameworks` to be `net8.0`, `netstandard2.1`, or both with `;` between them, found {}",
            quoted(setting)
        )));
    }
    Ok(FRAMEWORKS
        .into_iter()
        .filter(|it| wanted.contains(it))
        .collect())
}

/// The whole built-in spec, if the model is that one with or without some vendors.
fn shared_model(model: &Model) -> Result<Option<Model>> {
    fn vendors(model: &Model) -> BTreeSet<String> {
        let members = model.enums.iter().flat_map(|it| &it.members);
        members.filter_map(|it| it.owner.clone()).collect()
    }
    let whole = Inputs::default().load()?;
    let inputs = Inputs {
        without: Vec::from_iter(&vendors(&whole) - &vendors(model)),
        ..Inputs::default()
    };
    Ok((inputs.load()? == *model).then_some(whole))
}

/// The helpers of another spec than the built-in one are named by their content.
fn helpers_name(
    model: &Model,
    options: &Options,
    is_shared: bool,
    files: &Files,
) -> Result<String> {
    let namespace = helper_namespace(model, options)?;
    let mut parts = vec![namespace.clone()];
    // On Windows, the namespace alone could name the file of a native library.
    parts.extend((namespace != model.title).then(|| model.title.clone()));
    parts.extend((!is_shared).then(|| digest(files)));
    Ok(parts.join("."))
}

fn digest(files: &Files) -> String {
    let hash = files
        .values()
        .fold(Sha256::new(), Sha256::chain_update)
        .finalize();
    joined(hash[..4].iter().map(|it| format!("{it:02x}")), "")
}

/// The C# files. The folder may be a project of its own, for an editor's sake.
fn hand_written(sources: &Files, warnings: &mut Vec<String>) -> Files {
    let mut files = Files::new();
    for (path, bytes) in sources {
        match extension(path).as_deref() {
            _ if path.starts_with("bin/") || path.starts_with("obj/") => {}
            Some("cs") => _ = files.insert(path.clone(), bytes.clone()),
            Some("csproj" | "sln") => {}
            _ => warnings.push(format!(
                "{} among the C# `sources` is no .cs file, and is left out",
                quoted(path)
            )),
        }
    }
    files
}

fn below(folder: &str, files: Files) -> impl Iterator<Item = (String, Vec<u8>)> {
    (files.into_iter()).map(move |(path, bytes)| (format!("{folder}/{path}"), bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_of_the_helpers_has_one_content() {
        let model = Inputs::default().load().unwrap();
        let options = Options {
            build_files: false,
            ..Options::default_for(&model)
        };
        let mut files = files_of(CSharp.generate(&model, &options).unwrap());
        files
            .values_mut()
            .for_each(|it| it.retain(|&byte| byte != b'\r'));
        assert_eq!(
            (&*package_version(&model), &*digest(&files)),
            ("1.4.3", "e376ac2e"),
            "The C# helpers have changed. Keep each public member that a release has had, raise the \
             last number in `package_version` if a release has that one, and write both values here."
        );
    }
}
