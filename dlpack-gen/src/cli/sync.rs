//! `dlpack-gen sync`

use std::path::PathBuf;

use super::functions::Headers;
use super::{Project, Status, print};
use crate::base::encoding::decode;
use crate::base::error::{Error, Result};
use crate::base::input::{existing, read_source};
use crate::base::limits::DOCUMENT_BYTES;
use crate::base::output::{Change, write_all};
use crate::base::source::Source;
use crate::base::text::shown;
use crate::drift::report::{Format, Report};
use crate::drift::sync::{Synced, is_additive, sync};
use crate::drift::verify::Verifier;
use crate::spec::Inputs;
use crate::spec::config::Config;

const EXAMPLES: &str = "\
Examples:
  dlpack-gen sync --spec spec/dlpack.toml --header include/dlpack/dlpack.h
  dlpack-gen sync --header include/dlpack/dlpack.h --check
  dlpack-gen sync --interface wav.toml --header wav.h
  dlpack-gen sync --interface wav.toml --header wav.h --function wav_decode,wav_level

It only adds. If a value or a layout has changed, it writes nothing and exits 1.";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The C header
    #[arg(long, value_name = "FILE")]
    header: PathBuf,
    /// Draft the header's functions in this interface file, which need not exist [default: the config's]
    #[arg(long, value_name = "FILE")]
    interface: Option<PathBuf>,
    /// Draft only this C function; may be repeated
    #[arg(long = "function", value_name = "NAME", value_delimiter = ',')]
    functions: Vec<String>,
    /// A target that a draft must fit; may be repeated [default: the config's, or all]
    #[arg(long = "target", value_name = "TRIPLE")]
    targets: Vec<String>,
    /// Write nothing; print a diff and exit 1 if the file would change
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    includes: super::verify::Includes,
    #[command(flatten)]
    report: super::report::Arguments,
}

pub(super) fn run(arguments: &Arguments, project: &Project) -> Result<Status> {
    let Project { inputs, model, .. } = project;
    let interface = Config::interface(project.config.as_ref(), arguments.interface.as_deref());
    let is_asked = arguments.interface.is_some() || !arguments.functions.is_empty();
    if is_asked || (interface.is_some() && inputs.spec.is_none()) {
        return draft(arguments, project, interface);
    }
    let path = inputs.spec.as_ref().ok_or_else(|| {
        Error::new("`sync` edits a spec file, and the built-in spec is none")
            .help("name one with --spec; or draft a library's functions with --interface")
    })?;
    let (name, old) = (shown(path), existing(path)?.unwrap_or_default());
    let spec = read_source(path, DOCUMENT_BYTES)?;
    let refuse = |mut report: Report| {
        report
            .remarks
            .push(format!("{name} is unchanged: these need a decision"));
        arguments.report.conclude(report)
    };

    let verifier = Verifier::new(&model.targets, arguments.includes.or_configured(project));
    let header = verifier.read(&arguments.header)?;
    let mut before = Report::default();
    let observed = header.check(model, &mut before)?;
    before
        .findings
        .retain(|finding| !is_additive(finding, model));
    if !before.findings.is_empty() {
        return refuse(before);
    }

    // Only a spec that loads and verifies is written.
    let Synced { text, changes } = sync(&spec, model, &observed)?;
    let new_spec = Source::new(format!("{name} with the header's items"), &text);
    let synced = inputs.load_with(&new_spec)?;
    if !inputs.without.is_empty() {
        // The vendors that this project leaves out are still in the file.
        Inputs::default().load_with(&new_spec)?;
    }
    let mut report = Report::default();
    header.check(&synced, &mut report)?;
    if arguments.report.fails(&report) {
        return refuse(report);
    }
    if changes.is_empty() {
        report.remarks.push(format!("{name} is up to date"));
        return arguments.report.conclude(report);
    }

    let change = Change {
        path: path.clone(),
        new: decode(&old).replaced(&text),
        old: Some(old),
        hand_written: true,
    };
    report.remarks = changes;
    apply(
        arguments,
        change,
        report,
        "docs, facts and scalar types are yours to write",
    )
}

fn draft(arguments: &Arguments, project: &Project, path: Option<PathBuf>) -> Result<Status> {
    let path = path.ok_or_else(|| {
        Error::new("--function drafts into an interface file, and there is none")
            .help("name one with --interface, or with `interface` in dlpack-gen.toml")
    })?;
    let headers = Headers {
        paths: std::slice::from_ref(&arguments.header),
        include_dirs: &arguments.includes.or_configured(project),
        targets: &super::verify::targets(&arguments.targets, project)?,
        model: &project.model,
    };
    let (change, remarks) = headers.draft(&path, &arguments.functions)?;
    let report = Report {
        remarks,
        ..Report::default()
    };
    match change {
        Some(change) => apply(arguments, change, report, "each \"?\" is yours to fill in"),
        None => arguments.report.conclude(report),
    }
}

/// Writes the change, or with `--check` shows it. `rest` is what the user has left to do.
fn apply(arguments: &Arguments, change: Change, mut report: Report, rest: &str) -> Result<Status> {
    let name = shown(&change.path);
    if arguments.check {
        if arguments.report.format == Format::Text {
            print(&change.diff())?;
        }
        report.remarks.push(format!(
            "{name} is behind; run without --check to update it"
        ));
        return arguments.report.conclude(report).map(|_| Status::Drift);
    }
    write_all(&[change])?;
    report.remarks.push(format!("updated {name}; {rest}"));
    arguments.report.conclude(report)
}
