//! `dlpack-gen new`

use std::path::PathBuf;

use super::{Status, print};
use crate::base::error::Result;
use crate::base::text::shown;
use crate::packing::{Origin, Starter};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  dlpack-gen new geom")]
pub(super) struct Arguments {
    /// The folder to make. Its last part names the crate
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The clone or the git URL that dlpack-core comes from, where URL#REV names a tag or a commit
    /// [default: the one that this program came from]
    #[arg(long, value_name = "DIR|URL")]
    toolkit: Option<String>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let starter = Starter::new(&arguments.folder)?;
    starter.write(&Origin::find(arguments.toolkit.as_deref())?)?;
    print(&format!(
        "made {}; in that folder, with a Python environment active, run:\n  dlpack-gen develop\n  {}\n",
        shown(&arguments.folder),
        starter.first_call()
    ))
    .map(|()| Status::Clean)
}
