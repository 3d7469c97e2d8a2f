//! `dlpack-gen generate`

use std::path::PathBuf;

use super::{ProjectArguments, Status, print, tell, warn};
use crate::base::error::Result;
use crate::base::text::{counted, shown};
use crate::generate::{Generator, Plan};
use crate::spec::Functions;

const EXAMPLES: &str = "\
Examples:
  dlpack-gen generate --lang c --lang python --out third_party
  dlpack-gen generate --extend acme.toml --region src/Device.java
  dlpack-gen generate --library target/release/libgeom.so
  dlpack-gen generate --interface wav.toml --lang python
  dlpack-gen generate --check";

#[derive(clap::Args, Default, PartialEq)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(flatten)]
    functions: FunctionArguments,
    /// rust, c, csharp, java, python, or a plugin's name; may be repeated
    #[arg(long = "lang", value_name = "LANG", value_delimiter = ',')]
    languages: Vec<String>,
    /// Write to DIR/<lang>, and not where the config says
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Refresh this file's regions, and not what the config names; may be repeated
    #[arg(long = "region", value_name = "FILE")]
    regions: Vec<PathBuf>,
    /// Write nothing; print a diff and exit 1 if anything is stale
    #[arg(long, conflicts_with_all = ["force", "prune"])]
    check: bool,
    /// Replace files that dlpack-gen did not write
    #[arg(long)]
    force: bool,
    /// Delete files that dlpack-gen wrote and generates no more
    #[arg(long)]
    prune: bool,
}

#[derive(clap::Args, Default, PartialEq)]
pub(super) struct FunctionArguments {
    /// Also wrap the #[export] functions of this built library [default: the config's]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// Also wrap the C functions that this interface file describes [default: the config's]
    #[arg(long, value_name = "FILE", conflicts_with = "library")]
    interface: Option<PathBuf>,
}

impl FunctionArguments {
    pub(super) fn named(self) -> Option<Functions> {
        Functions::of(self.library, self.interface)
    }
}

pub(super) fn run(arguments: Arguments, project: &ProjectArguments) -> Result<Status> {
    let Arguments {
        functions,
        languages,
        out,
        regions,
        check,
        force,
        prune,
    } = arguments;
    let (config, inputs) = (project.config_path(), project.inputs());
    let generator = Generator {
        config,
        inputs,
        functions: functions.named(),
        languages,
        out,
        regions,
        force,
        prune,
    };
    if check {
        return report_stale(&generator.plan()?);
    }
    let outcome = generator.generate()?;
    warn(outcome.warnings());
    let changed = outcome.changed().iter().enumerate().map(|(index, path)| {
        let verb = if index < outcome.written {
            "updated"
        } else {
            "deleted"
        };
        format!("{verb} {}\n", shown(path))
    });
    let summary = format!(
        "{} changed, {} up to date\n",
        counted(changed.len(), "file"),
        outcome.unchanged
    );
    print(&changed.chain([summary]).collect::<String>()).map(|()| Status::Clean)
}

fn report_stale(plan: &Plan) -> Result<Status> {
    warn(&plan.warnings);
    let stale = plan.changes.len() + plan.leftovers.len();
    if stale == 0 {
        return print(&format!("{} up to date\n", counted(plan.unchanged, "file")))
            .map(|()| Status::Clean);
    }
    for change in &plan.changes {
        print(&change.diff())?;
    }
    for path in &plan.leftovers {
        print(&format!(
            "--- {} (generated no more)\n+++ /dev/null\n",
            shown(path)
        ))?;
    }
    let flag = if plan.leftovers.is_empty() {
        "without --check"
    } else {
        "with --prune in place of --check"
    };
    tell(&format!(
        "{} stale; run dlpack-gen {flag}",
        counted(stale, "file")
    ));
    Ok(Status::Drift)
}
