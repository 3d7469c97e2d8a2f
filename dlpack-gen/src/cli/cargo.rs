//! The flags of the commands that build a crate.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::packing::{Build, Crate};
use crate::spec::config::Config;

#[derive(clap::Args)]
#[command(next_help_heading = "Crate")]
pub(super) struct CrateArguments {
    /// The crate, in a workspace [default: the one here]
    #[arg(long, short, value_name = "NAME")]
    package: Option<String>,
    /// The Cargo.toml of the crate or its workspace
    #[arg(long, value_name = "FILE")]
    manifest_path: Option<PathBuf>,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Build")]
pub(super) struct BuildArguments {
    /// Cargo features to turn on; may be repeated [default: the config's]
    #[arg(long, short = 'F', value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// The Cargo profile [default: dev for `develop`, and else the config's or release]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The same as --profile release
    #[arg(long, short, conflicts_with = "profile")]
    release: bool,
    /// Fail if Cargo.lock would change
    #[arg(long)]
    locked: bool,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Build")]
pub(super) struct TargetArguments {
    /// Build for this Rust target; may be repeated. A suffix such as .2.17 names the oldest glibc
    #[arg(long = "target", value_name = "TRIPLE", value_delimiter = ',')]
    triples: Vec<String>,
    /// Link with cargo-zigbuild, which serves other systems. A glibc suffix implies it
    #[arg(long)]
    zig: bool,
}

impl TargetArguments {
    pub(super) fn add_to(&self, build: Build) -> Build {
        Build {
            targets: self.triples.clone(),
            zig: self.zig,
            ..build
        }
    }
}

impl CrateArguments {
    pub(super) fn names_one(&self) -> bool {
        self.package.is_some() || self.manifest_path.is_some()
    }

    pub(super) fn find(&self) -> Result<Crate> {
        Crate::find(self.manifest_path.as_deref(), self.package.as_deref())
    }
}

impl BuildArguments {
    /// A build for this machine. `profile` is the command's own default, if it has one.
    pub(super) fn build(&self, config: Option<&Config>, profile: Option<&str>) -> Build {
        let table = config.and_then(|it| it.file.build.as_ref());
        let features = match table.filter(|_| self.features.is_empty()) {
            Some(table) => table.features.iter().map(|it| it.value.clone()).collect(),
            None => self.features.clone(),
        };
        let default_features = table.and_then(|it| it.default_features.as_ref());
        let profile = (self.profile.as_deref())
            .or(self.release.then_some("release"))
            .or(profile)
            .or(table.and_then(|it| Some(&*it.profile.as_ref()?.value)));
        Build {
            profile: profile.unwrap_or("release").into(),
            features,
            all_features: self.all_features,
            no_default_features: self.no_default_features
                || default_features.is_some_and(|it| !it.value),
            locked: self.locked,
            ..Build::default()
        }
    }
}
