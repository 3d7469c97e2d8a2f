//! `dlpack-gen pack`

use std::path::PathBuf;

use super::cargo::{BuildArguments, CrateArguments, TargetArguments};
use super::{Project, ProjectArguments, Status, print, tell, warn};
use crate::base::error::{Error, Result};
use crate::base::text::shown;
use crate::generate::backend::packaging::Files;
use crate::packing::{self, Crate, Libraries, Recipe, check_fresh, missing_metadata};
use crate::spec::config::Config;

const EXAMPLES: &str = "\
Examples:
  dlpack-gen pack --lang python,csharp,java
  dlpack-gen pack --lang python --package knn --features simd
  dlpack-gen pack --lang python --target x86_64-unknown-linux-gnu.2.17
  dlpack-gen pack --lang csharp,java --library libgeom.so --library geom.dll
  dlpack-gen pack --lang python --library libwav.so --interface wav.toml";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// python, c, c++, csharp, java, or a plugin's name; may be repeated
    #[arg(
        long = "lang",
        value_name = "LANG",
        value_delimiter = ',',
        required = true
    )]
    languages: Vec<String>,
    /// Where the packages go
    #[arg(long, value_name = "DIR", default_value = "dist")]
    out: PathBuf,
    /// Pack this built library, and build nothing; repeat it for other systems
    #[arg(long = "library", value_name = "FILE", conflicts_with_all = ["BuildArguments", "TargetArguments"])]
    libraries: Vec<PathBuf>,
    /// The interface file that describes a C library [default: the config's]
    #[arg(long, value_name = "FILE")]
    interface: Option<PathBuf>,
    #[command(flatten)]
    source: CrateArguments,
    #[command(flatten)]
    build: BuildArguments,
    #[command(flatten)]
    targets: TargetArguments,
}

pub(super) fn run(arguments: &Arguments, flags: &ProjectArguments) -> Result<Status> {
    let named = arguments.source.names_one();
    let named = named.then(|| arguments.source.find()).transpose()?;
    let project = match &named {
        Some(source) => flags.open_for(source)?,
        None => flags.open()?,
    };
    let built = arguments.built_libraries(project.config.as_ref())?;
    if !built.is_empty() {
        return pack_built(arguments, flags, &project, &built, named);
    }
    let source = match named {
        Some(source) => source,
        None if Crate::is_any_here() => arguments.source.find()?,
        None => {
            return Err(Error::new("there is no crate here, and no library to pack")
                .help("run this in a crate's folder, or pass --library FILE"));
        }
    };
    let project = flags.open_for(&source)?;
    let recipes = arguments.recipes(&project, Some(&source))?;
    let build = (arguments.targets).add_to(arguments.build.build(project.config.as_ref(), None));
    let libraries = arguments.read(&project, &build.run(&source)?)?;
    arguments.write(&recipes, &libraries)
}

/// `source` gives the metadata. Without it, the workspace here may have the library's crate.
fn pack_built(
    arguments: &Arguments,
    flags: &ProjectArguments,
    project: &Project,
    paths: &[PathBuf],
    mut source: Option<Crate>,
) -> Result<Status> {
    let mut libraries = arguments.read(project, paths)?;
    if source.is_none() && Crate::is_any_here() {
        // A machine that only packs need not have cargo.
        source = Crate::of_library(&libraries.interface.name).unwrap_or_else(|cause| {
            let cause = cause.to_string();
            let cause = cause.trim_start_matches("error: ");
            warn(&[format!("the packages get nothing from Cargo.toml: {cause}")]);
            None
        });
    }
    let own = source.as_ref().map(|it| flags.open_for(it)).transpose()?;
    let config_path = |it: &Project| it.config.as_ref().map(|config| config.path.clone());
    let own = own.filter(|own| config_path(own) != config_path(project));
    if let Some(own) = &own {
        libraries = arguments.read(own, paths)?;
    }
    let recipes = arguments.recipes(own.as_ref().unwrap_or(project), source.as_ref())?;
    arguments.write(&recipes, &libraries)
}

impl Arguments {
    /// The libraries to pack as they are. The config's counts only if nothing asks for a build.
    fn built_libraries(&self, config: Option<&Config>) -> Result<Vec<PathBuf>> {
        let asks_for_build = self.targets != TargetArguments::default()
            || self.build != BuildArguments::default()
            || config.is_some_and(|it| it.file.build.is_some());
        match Config::library(config, None) {
            Some(path) if self.libraries.is_empty() && !asks_for_build => {
                check_fresh(&path).map(|()| vec![path])
            }
            _ => Ok(self.libraries.clone()),
        }
    }

    fn read(&self, project: &Project, paths: &[PathBuf]) -> Result<Libraries> {
        let interface = Config::interface(project.config.as_ref(), self.interface.as_deref());
        Libraries::read(&project.model, paths, interface.as_deref())
    }

    fn recipes<'a>(&self, project: &'a Project, source: Option<&'a Crate>) -> Result<Recipes<'a>> {
        let packer = project.packer(source);
        let metadata = packer.metadata()?;
        Ok(Recipes {
            each: packer.recipes(&self.languages, &metadata)?,
            warnings: missing_metadata(&metadata, source),
        })
    }

    fn write(&self, recipes: &Recipes<'_>, libraries: &Libraries) -> Result<Status> {
        let (mut files, mut warnings) = (Files::new(), recipes.warnings.clone());
        let mut whole_folders = Vec::new();
        warnings.extend(libraries.warnings());
        for recipe in &recipes.each {
            let (library, language) = (&libraries.interface.name, recipe.language.name());
            tell(&format!("packing {library} for {language}"));
            let packed = recipe.pack(libraries)?;
            files.extend(packed.files);
            whole_folders.extend(packed.whole_folders);
            warnings.extend(packed.warnings);
        }
        let written = packing::write(files, &whole_folders, &self.out)?;
        warn(&warnings);
        let lines = written.iter().map(|it| format!("wrote {}\n", shown(it)));
        print(&lines.collect::<String>()).map(|()| Status::Clean)
    }
}

struct Recipes<'a> {
    each: Vec<Recipe<'a>>,
    /// Shown at the end, where cargo's output does not bury them.
    warnings: Vec<String>,
}
