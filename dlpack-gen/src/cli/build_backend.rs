//! `dlpack-gen build-backend`, which the hooks in `python/dlpack_gen` run.

use std::path::{Path, PathBuf};

use super::cargo::{BuildArguments, CrateArguments, TargetArguments};
use super::{ProjectArguments, Status, print, warn};
use crate::base::error::Result;
use crate::packing::{self, Packer, PythonProject};

#[derive(clap::Args)]
pub(super) struct Arguments {
    kind: Kind,
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    source: CrateArguments,
    #[command(flatten)]
    build: BuildArguments,
    #[command(flatten)]
    targets: TargetArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Wheel,
    Editable,
    Sdist,
}

/// Prints the name of the one file that it makes.
pub(super) fn run(arguments: &Arguments, flags: &ProjectArguments) -> Result<Status> {
    let source = arguments.source.find()?;
    let project = flags.open_for(&source)?;
    let packer = Packer {
        // Installers run the hooks in the folder of pyproject.toml.
        project_folder: Some(Path::new("")),
        ..project.packer(Some(&source))
    };
    let python = PythonProject::new(packer, &source)?;
    let build = (arguments.targets).add_to(arguments.build.build(project.config.as_ref(), None));
    let packed = match arguments.kind {
        Kind::Wheel => python.wheel(&build.run(&source)?, false)?,
        Kind::Editable => python.wheel(&build.run(&source)?, true)?,
        Kind::Sdist => python.sdist()?,
    };
    let names = String::from_iter(packed.files.keys().map(|it| format!("{it}\n")));
    packing::write(packed.files, &packed.whole_folders, &arguments.out)?;
    warn(&python.missing_metadata());
    warn(&packed.warnings);
    print(&names).map(|()| Status::Clean)
}
