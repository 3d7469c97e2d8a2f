//! `dlpack-gen develop`

use std::path::PathBuf;

use super::cargo::{BuildArguments, CrateArguments};
use super::{ProjectArguments, Status, print};
use crate::base::error::{Error, Result};
use crate::base::interrupt::scratch_folder;
use crate::base::text::shown;
use crate::packing::{self, Environment, PythonProject};

const EXAMPLES: &str = "\
Examples:
  dlpack-gen develop
  dlpack-gen develop --release --features simd";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The interpreter to install for [default: the active environment's, or the nearest .venv's]
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    #[command(flatten)]
    source: CrateArguments,
    #[command(flatten)]
    build: BuildArguments,
}

pub(super) fn run(arguments: &Arguments, flags: &ProjectArguments) -> Result<Status> {
    let source = arguments.source.find()?;
    let project = flags.open_for(&source)?;
    let python = PythonProject::new(project.packer(Some(&source)), &source)?;
    let distribution = python.distribution()?;
    let environment = Environment::find(arguments.python.as_deref())?;

    let build = arguments.build.build(project.config.as_ref(), Some("dev"));
    // Its warnings are about other machines, which this wheel never reaches.
    let packed = python.wheel(&build.run(&source)?, true)?;
    let (folder, _cleanup) = scratch_folder()
        .map_err(|cause| Error::new(format!("cannot make a temporary folder: {cause}")))?;
    for wheel in packing::write(packed.files, &packed.whole_folders, folder.path())? {
        environment.install(&wheel, &distribution.dependencies())?;
    }
    let (stem, interpreter) = (distribution.stem(), shown(&environment.python));
    print(&format!("installed {stem} for {interpreter}\n")).map(|()| Status::Clean)
}
