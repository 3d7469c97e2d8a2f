//! The command line. Each command has a file of its own.

mod adopt;
mod audit;
mod build_backend;
mod cargo;
mod develop;
mod functions;
mod generate;
mod init;
mod new;
mod pack;
mod report;
mod schema;
mod show;
mod sync;
mod verify;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use annotate_snippets::Renderer;
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::base::error::{Error, Result};
use crate::generate::backend::{Options, Request};
use crate::generate::read_config;
use crate::model::Model;
use crate::packing::{Crate, Packer};
use crate::spec::Inputs;
use crate::spec::config::Config;

const EXAMPLES: &str = "\
Examples:
  dlpack-gen new geom                   Start a Rust library that other languages can call
  dlpack-gen develop                    Build the crate here, and install it for Python
  dlpack-gen pack --lang python,java    Build the crate here, and make packages of it
  dlpack-gen                            Generate what dlpack-gen.toml names, or all five languages
  dlpack-gen --lang c --out include     Generate one language, somewhere else
  dlpack-gen --library libgeom.so       Wrap a Rust library's #[export] functions too
  dlpack-gen --interface wav.toml       Wrap a C library's functions too
  dlpack-gen --check                    Fail if a generated file or a region is stale
  dlpack-gen verify                     Compare the spec with the installed upstream headers
  dlpack-gen audit src                  Find drift in hand-written copies
  dlpack-gen adopt src                  Propose regions in place of those copies
  dlpack-gen show 13                    Look up a number

Exit status: 0 if clean, 1 for drift or stale output, 2 for bad input or a missing tool.";

/// Generates DLPack bindings from one spec, and finds drift in headers and hand-written copies
#[derive(Parser)]
#[command(name = "dlpack-gen", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    generate: generate::Arguments,
    #[command(flatten)]
    project: ProjectArguments,
}

#[derive(Subcommand)]
enum Command {
    /// Emit bindings and refresh regions (the default)
    Generate(generate::Arguments),
    /// Start a Rust library that other languages can call
    New(new::Arguments),
    /// Build a crate, and install it into the active Python environment
    Develop(develop::Arguments),
    /// Build a crate, and make packages of it and its wrappers
    Pack(pack::Arguments),
    /// Compare the spec or an interface file with C headers, as a compiler sees them
    Verify(verify::Arguments),
    /// Add a header's items to a spec file, or its functions to an interface file
    Sync(sync::Arguments),
    /// Compare the spec with hand-written copies in any source tree
    Audit(audit::Arguments),
    /// Turn hand-written copies into regions, with their names as they are
    Adopt(adopt::Arguments),
    /// Look up a name or a number, or draw a struct's layout
    Show(show::Arguments),
    /// Write a starting dlpack-gen.toml
    Init(init::Arguments),
    /// Print the built-in spec, to start a copy from
    #[command(after_help = "Example:\n  dlpack-gen spec > dlpack.toml")]
    Spec,
    /// Print the JSON that plugins receive
    #[command(after_help = "Example:\n  dlpack-gen model | ./dlpack-gen-go")]
    Model(generate::FunctionArguments),
    /// Print the JSON Schema of a file format
    Schema(schema::Arguments),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(dlpack-gen completions bash)")]
    Completions { shell: clap_complete::Shell },
    #[command(name = crate::drift::verify::WORKER_COMMAND, hide = true)]
    Worker,
    #[command(hide = true)]
    BuildBackend(build_backend::Arguments),
}

/// The flags that every command takes.
#[derive(Args)]
#[command(next_help_heading = "Inputs")]
struct ProjectArguments {
    /// The spec [default: the config's, or the built-in one]
    #[arg(long, global = true, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// An extension with a vendor's own values; may be repeated
    #[arg(long, global = true, value_name = "FILE")]
    extend: Vec<PathBuf>,
    /// Leave out the values of an owner in the spec; may be repeated
    #[arg(long, global = true, value_name = "OWNER")]
    without: Vec<String>,
    /// The settings [default: the nearest dlpack-gen.toml]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

/// What the flags and the config name together.
struct Project {
    config: Option<Config>,
    inputs: Inputs,
    model: Model,
}

impl Project {
    fn packer<'a>(&'a self, source: Option<&'a Crate>) -> Packer<'a> {
        Packer {
            model: &self.model,
            config: self.config.as_ref(),
            source,
            project_folder: None,
        }
    }
}

impl ProjectArguments {
    fn config_path(&self) -> Option<PathBuf> {
        self.config.clone().or_else(Config::find)
    }

    fn inputs(&self) -> Inputs {
        Inputs {
            spec: self.spec.clone(),
            extensions: self.extend.clone(),
            without: self.without.clone(),
        }
    }

    fn open(&self) -> Result<Project> {
        self.open_with(self.config_path())
    }

    /// Takes the config that is nearest to a crate, which `--package` may have chosen from afar.
    fn open_for(&self, source: &Crate) -> Result<Project> {
        let nearest = || Config::find_from(source.folder());
        self.open_with(self.config.clone().or_else(nearest).or_else(Config::find))
    }

    fn open_with(&self, config: Option<PathBuf>) -> Result<Project> {
        let config = read_config(config.as_deref())?;
        let inputs = Config::inputs(config.as_ref(), self.inputs());
        Ok(Project {
            model: inputs.load()?,
            config,
            inputs,
        })
    }
}

/// How a command ended, short of an error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Clean,
    /// Drift, or stale output.
    Drift,
}

/// Runs the program. This is no part of the library's interface.
pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Status::Clean) => ExitCode::SUCCESS,
        Ok(Status::Drift) => ExitCode::from(1),
        Err(error) => {
            tell(&error.render(&Renderer::styled()));
            ExitCode::from(2)
        }
    }
}

fn run(
    Cli {
        command,
        generate,
        project,
    }: Cli,
) -> Result<Status> {
    #[cfg(unix)]
    crate::base::interrupt::clean_up_on_signals()
        .map_err(|cause| Error::new(format!("cannot handle signals: {cause}")))?;
    if command.is_some() && generate != generate::Arguments::default() {
        return Err(
            Error::new("an option of `generate` came before the command")
                .help("put it after `generate`, or leave the command out"),
        );
    }
    match command.unwrap_or(Command::Generate(generate)) {
        Command::Generate(arguments) => generate::run(arguments, &project),
        Command::New(arguments) => new::run(&arguments),
        Command::Develop(arguments) => develop::run(&arguments, &project),
        Command::BuildBackend(arguments) => build_backend::run(&arguments, &project),
        Command::Pack(arguments) => pack::run(&arguments, &project),
        Command::Verify(arguments) => verify::run(&arguments, &project.open()?),
        Command::Worker => print(&crate::drift::verify::serve()?).map(|()| Status::Clean),
        Command::Sync(arguments) => sync::run(&arguments, &project.open()?),
        Command::Audit(arguments) => audit::run(&arguments, &project.open()?),
        Command::Adopt(arguments) => adopt::run(&arguments, &project.open()?),
        Command::Spec => print(crate::spec::BUILT_IN).map(|()| Status::Clean),
        Command::Show(arguments) => show::run(&arguments, &project.open()?.model),
        Command::Init(arguments) => init::run(&arguments, &project),
        Command::Model(flags) => {
            let Project { config, model, .. } = project.open()?;
            let functions = Config::functions(config.as_ref(), flags.named());
            let interface = functions.map(|it| it.read(&model)).transpose()?;
            let options = Options::default_for(&model);
            print_json(&Request::new(&model, interface.as_ref(), &options))
        }
        Command::Schema(arguments) => schema::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "dlpack-gen", &mut script);
            print(&String::from_utf8_lossy(&script)).map(|()| Status::Clean)
        }
    }
}

/// Writes a result to stdout, in colour only where that is wanted. A closed pipe is no error.
fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to stdout: {cause}")))
        }
        _ => Ok(()),
    }
}

fn print_json(value: &impl serde::Serialize) -> Result<Status> {
    let json = serde_json::to_string_pretty(value)
        .map_err(|cause| Error::new(format!("cannot encode JSON: {cause}")))?;
    print(&(json + "\n")).map(|()| Status::Clean)
}

fn warn(warnings: &[String]) {
    for warning in warnings {
        tell(&format!("warning: {warning}"));
    }
}

/// Writes a line to stderr. If that fails, there is nowhere left to say so.
fn tell(line: &str) {
    _ = writeln!(anstream::stderr().lock(), "{line}");
}
