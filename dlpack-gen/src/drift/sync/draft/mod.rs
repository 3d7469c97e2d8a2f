//! Drafts an interface file's entries from a header. What a header does not say is left open.

mod callbacks;
mod conventions;
mod fields;
mod functions;
mod keys;
mod names;
mod questions;
mod survey;
mod types;
mod update;

use std::collections::HashSet;
use std::sync::Arc;

use heck::ToSnakeCase;

use self::names::Names;
use self::survey::Survey;
use self::types::Drafter;
use crate::base::encoding::with_line_ends_of;
use crate::base::error::{Error, Problem, Problems, Result};
use crate::base::source::{Place, Source};
use crate::base::text::counted;
use crate::drift::observed::Api;
use crate::spec::interface::answers::OPEN;
use crate::spec::interface::format::{InterfaceFile, NEWEST_FORMAT, c_name};
use crate::spec::interface::parse;

/// What a new file starts with.
pub(crate) fn new_interface(stem: &str) -> String {
    let name = stem.to_snake_case();
    format!("format = {NEWEST_FORMAT}\nname = \"{name}\"\nversion = \"0.1.0\"\n")
}

/// Why a function cannot be described.
struct Refusal {
    place: Option<Place>,
    reason: String,
}

/// Adds `named` to the file, or with none, all of the library's functions that can be described. `apis`
/// has one for each target. Gives the new text, and lines for people.
pub(crate) fn draft(
    source: &Arc<Source>,
    named: &[String],
    apis: &[Api],
) -> Result<(String, Vec<String>)> {
    let (text, remarks) = match named {
        [] => whole_header(source, apis)?,
        _ => only(named, source, apis)?,
    };
    let drafted = Source::new(format!("{} with the drafts", source.name), &text);
    read(&drafted).map_err(|error| {
        error.help("write the file's lists as [[function]], [[handle]] and so on")
    })?;
    Ok((text, remarks))
}

/// Its earlier drafts may still be open, so only what hides the rest of it is an error.
fn read(source: &Arc<Source>) -> Result<InterfaceFile> {
    parse(source, &mut Problems::default())
}

fn described(file: &InterfaceFile) -> HashSet<String> {
    let functions = file.functions.iter();
    functions
        .map(|it| c_name(&it.name, it.c_name.as_ref()).value)
        .collect()
}

fn only(named: &[String], source: &Arc<Source>, apis: &[Api]) -> Result<(String, Vec<String>)> {
    let file = read(source)?;
    let survey = Survey::new(&file, &apis[0]);
    let mut drafter = Drafter::new(&file, apis, &survey);
    let mut described = described(&file);
    let (mut problems, mut remarks) = (Problems::default(), Vec::new());
    for name in named {
        if !described.insert(name.clone()) {
            remarks.push(format!("{name} is there already"));
        } else if let Err(Refusal { place, reason }) = drafter.add_function(name) {
            let message = format!("cannot describe `{name}`: {reason}");
            problems.push(place.map_or(Problem::new(&message), |it| Problem::at(&it, &message)));
        } else {
            remarks.push(format!("drafted {name}"));
        }
    }
    problems.finish()?;
    Ok((appended(&source.text, &drafter.into_text()), remarks))
}

fn whole_header(source: &Arc<Source>, apis: &[Api]) -> Result<(String, Vec<String>)> {
    let source = &with_conventions(source, apis)?;
    let file = read(source)?;
    let survey = Survey::new(&file, &apis[0]);
    if survey.own.is_empty() {
        let message = format!(
            "the header declares no function, and includes none that starts with `{}`",
            Names::prefix_of(&file)
        );
        return Err(Error::new(message)
            .help("name the header that has them, or set `prefix` under [conventions]"));
    }
    let mut drafter = Drafter::new(&file, apis, &survey);
    let (text, mut remarks) = update::update(source, &mut drafter);

    let described = described(&file);
    let unwanted = file.conventions.iter().flat_map(|it| &it.skip);
    let unwanted = HashSet::<_>::from_iter(unwanted.map(|it| &*it.value.0));
    let (mut new, mut old, mut releases) = (0, 0, 0);
    for &name in survey.own.iter().filter(|it| !unwanted.contains(**it)) {
        if described.contains(name) {
            old += 1;
        } else if drafter.keeps_for_release(name) {
            releases += 1;
        } else if let Err(refusal) = drafter.add_function(name) {
            remarks.push(format!("skipped {name}: {}", refusal.reason));
        } else {
            new += 1;
        }
    }
    drafter.add_own_enums();
    remarks.push(format!(
        "{} of {} can be described: {new} drafted, {old} there already, {releases} for `release`",
        new + old + releases,
        counted(survey.own.len(), "function"),
    ));
    let text = appended(&text, &drafter.into_text());
    remarks.push(format!("{} left", counted(questions_in(&text), "question")));
    Ok((text, remarks))
}

fn questions_in(text: &str) -> usize {
    let lines = text.lines().filter(|it| !it.trim_start().starts_with('#'));
    let open = format!("= \"{OPEN}\"");
    lines.map(|it| it.matches(&open).count()).sum()
}

/// A file that has nothing yet starts with the questions that are about the whole library.
fn with_conventions(source: &Arc<Source>, apis: &[Api]) -> Result<Arc<Source>> {
    let file = read(source)?;
    if file.conventions.is_some() || !file.functions.is_empty() {
        return Ok(source.clone());
    }
    let start = appended(&source.text, &conventions::start(&file, &apis[0]));
    let file = read(&Source::new(&source.name, &start))?;
    let survey = Survey::new(&file, &apis[0]);
    let rest = conventions::questions(&mut Drafter::new(&file, apis, &survey));
    Ok(Source::new(&source.name, appended(&start, &rest)))
}

fn appended(text: &str, more: &str) -> String {
    let line_end = if text.ends_with('\n') || more.is_empty() {
        ""
    } else {
        "\n"
    };
    text.to_owned() + &with_line_ends_of(text, &format!("{line_end}{more}"))
}
