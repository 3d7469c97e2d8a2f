//! Builds a crate into a shared library that is fit to be packed.

use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::Message;

use super::cargo::{Crate, cargo};
use crate::base::error::{Error, Result};
use crate::base::text::{quoted, shown};

const ZIGBUILD: &str = "cargo-zigbuild";

/// What cargo is asked for.
#[derive(Default)]
pub(crate) struct Build {
    pub(crate) profile: String,
    pub(crate) features: Vec<String>,
    pub(crate) all_features: bool,
    pub(crate) no_default_features: bool,
    pub(crate) locked: bool,
    /// Triples, each of which may end in a glibc version. With none, cargo's own default.
    pub(crate) targets: Vec<String>,
    /// Whether zig links, also for a target that names no glibc.
    pub(crate) zig: bool,
}

impl Build {
    /// The library for each target. Cargo shows its own progress and errors.
    pub(crate) fn run(&self, source: &Crate) -> Result<Vec<PathBuf>> {
        let config = cargo_config2::Config::load().map_err(bad_config)?;
        let targets = (config.build_target_for_cli(&self.targets)).map_err(bad_config)?;
        if targets.is_empty() {
            return Ok(vec![self.for_target(source, None, &config)?]);
        }
        (targets.iter())
            .map(|target| self.for_target(source, Some(target), &config))
            .collect()
    }

    fn for_target(
        &self,
        source: &Crate,
        target: Option<&str>,
        config: &cargo_config2::Config,
    ) -> Result<PathBuf> {
        let host = config.host_triple().map_err(bad_config)?;
        let named = target.unwrap_or(host);
        // cargo-zigbuild's way to name a glibc is `x86_64-unknown-linux-gnu.2.17`.
        let triple = match named.split_once("-gnu.2.") {
            Some((start, _)) => &named[..start.len() + "-gnu".len()],
            None => named,
        };
        let uses_zig = self.zig || triple != named;
        let mut command = self.command(source, uses_zig)?;
        let flags = with_c_runtime(triple, config)?;
        // With a named target, build scripts keep their flags, and so do plain `cargo build`'s files.
        if target.is_some() || flags.is_some() || uses_zig {
            command.arg(format!("--target={named}"));
        }
        command.envs(flags.map(|it| ("CARGO_ENCODED_RUSTFLAGS", it)));
        if let Some(argument) = linker_argument(triple, &source.name, uses_zig) {
            command.args(["--", &format!("-Clink-arg={argument}")]);
        }
        built_library(command, source).map_err(|error| match (triple == host, uses_zig) {
            (true, false) => error,
            (true, true) => error.help("zig must be installed too: `pip install ziglang`"),
            (false, _) => error.help(format!(
                "another system needs `rustup target add {triple}`, and a linker such as --zig gives"
            )),
        })
    }

    fn command(&self, source: &Crate, uses_zig: bool) -> Result<Command> {
        let mut command = Command::new(match uses_zig {
            true => zigbuild()?,
            false => cargo().into(),
        });
        command
            .args(["rustc", "--lib", "--crate-type=cdylib"])
            .arg("--message-format=json-render-diagnostics")
            .arg("--manifest-path")
            .arg(source.manifest())
            .arg(format!("--profile={}", self.profile))
            .args(self.features.iter().map(|it| format!("--features={it}")))
            .args(self.all_features.then_some("--all-features"))
            .args(self.no_default_features.then_some("--no-default-features"))
            .args(self.locked.then_some("--locked"));
        Ok(command)
    }
}

fn bad_config(cause: cargo_config2::Error) -> Error {
    Error::new(format!("cannot read cargo's settings: {cause:#}"))
}

fn zigbuild() -> Result<PathBuf> {
    which::which(ZIGBUILD).map_err(|_| {
        Error::new(format!("cannot find `{ZIGBUILD}` on the PATH"))
            .help("it links for other systems and old glibcs: `pip install cargo-zigbuild ziglang`")
    })
}

/// The user's rustflags and one more, if the target's default C runtime is wrong for a package.
fn with_c_runtime(triple: &str, config: &cargo_config2::Config) -> Result<Option<String>> {
    let feature = if triple.ends_with("-msvc") {
        // A clean Windows has no VCRUNTIME140.dll.
        "+crt-static"
    } else if triple.contains("-musl") {
        // With a static musl, rustc makes no shared library.
        "-crt-static"
    } else {
        return Ok(None);
    };
    let mut flags = (config.rustflags(triple).map_err(bad_config)?).unwrap_or_default();
    if flags.flags.iter().any(|it| it.contains("crt-static")) {
        return Ok(None);
    }
    flags.push(format!("-Ctarget-feature={feature}"));
    flags.encode().map(Some).map_err(bad_config)
}

/// What keeps the build's folder and time out of the library.
fn linker_argument(triple: &str, library: &str, uses_zig: bool) -> Option<String> {
    if triple.contains("-apple-") {
        Some(format!("-Wl,-install_name,@rpath/lib{library}.dylib"))
    } else if triple.ends_with("-windows-msvc") {
        Some("/Brepro".into())
    } else if triple.ends_with("-windows-gnu") && !uses_zig {
        Some("-Wl,--no-insert-timestamp".into())
    } else {
        None
    }
}

/// Runs cargo, and gives the shared library that it reports.
fn built_library(mut command: Command, source: &Crate) -> Result<PathBuf> {
    // Cargo stays in our process group, where it gets Ctrl-C and can ask for a password.
    let output = (command.stdin(Stdio::inherit()).stderr(Stdio::inherit()))
        .output()
        .map_err(|cause| Error::new(format!("cannot run `cargo`: {cause}")))?;
    let name = quoted(&source.package.name);
    if !output.status.success() {
        return Err(Error::new(format!("cargo could not build {name}")));
    }
    let messages = Message::parse_stream(BufReader::new(&output.stdout[..]));
    let files = messages.flatten().flat_map(|message| match message {
        Message::CompilerArtifact(it) if it.package_id == source.package.id => it.filenames,
        _ => Vec::new(),
    });
    let mut libraries = files.filter(|it| matches!(it.extension(), Some("so" | "dylib" | "dll")));
    (libraries.next().map(Into::into))
        .ok_or_else(|| Error::new(format!("cargo made no shared library of {name}")))
}

/// Fails if cargo built the library, and one of its sources has changed since.
pub(crate) fn check_fresh(library: &Path) -> Result<()> {
    let modified = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
    // Cargo leaves a rule for `make` beside each library.
    let rule = fs::read_to_string(library.with_extension("d")).unwrap_or_default();
    let sources = rule
        .split_once(": ")
        .unwrap_or_default()
        .1
        .replace("\\ ", "\0");
    let mut sources = sources
        .split_whitespace()
        .map(|it| PathBuf::from(it.replace('\0', " ")));
    let is_newer =
        |source: &PathBuf| modified(library).is_some_and(|it| modified(source) > Some(it));
    match sources.find(is_newer) {
        Some(source) => {
            let message = format!("{} is older than {}", shown(library), shown(&source));
            Err(Error::new(message)
                .help("build it again, or add a [build] table to the config so that `pack` does"))
        }
        None => Ok(()),
    }
}
