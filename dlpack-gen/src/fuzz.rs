//! Ways into the private parsers for `fuzz/`. A panic here is a finding.

use std::path::{Component, Path};
use std::sync::LazyLock;

use crate::base::encoding::decode;
use crate::base::error::Result;
use crate::base::source::Source;
use crate::drift::adopt::Adopter;
use crate::drift::audit::{Auditor, fix};
use crate::drift::observed::Certainty;
use crate::drift::report::{Format, Report};
use crate::generate::backend::{LANGUAGES, Options, Reply};
use crate::generate::region::refresh;
use crate::model::Model;
use crate::model::interface::{Callable, Converter, Hold, Holder, Interface, Length, Plan, Step};
use crate::spec::{self, Inputs};

static MODEL: LazyLock<Model> = LazyLock::new(|| Inputs::default().load().unwrap());

/// Loads a spec, and generates from one that is accepted.
fn load(text: String) -> Option<Model> {
    let loaded = spec::load(&Source::new("spec.toml", text), std::iter::empty(), &[]);
    let model = loaded
        .map_err(|error| assert!(!error.to_string().is_empty()))
        .ok()?;
    let versions = model
        .structs
        .first()
        .map(|item| model.at_version(item.since));
    for model in versions.iter().flatten().chain([&model]) {
        for language in LANGUAGES {
            language
                .backend
                .generate(model, &Options::default_for(model))
                .unwrap();
        }
    }
    Some(model)
}

/// Any bytes give a model that every back end takes, or an error that can be shown.
pub fn spec(bytes: &[u8]) {
    load(decode(bytes).text.into());
}

/// An accepted type prints as text that means the same type.
pub fn type_expression(written: &str) {
    let field_type = |written: &str| {
        let escaped = serde_json::to_string(written).unwrap();
        let model = load(format!(
            "format = 1\nname = 'a'\nversion = '1.0'\nfunction = [{{ name = 'F' }}]\n\
             enum = [{{ name = 'E', storage = 'u8', member = [{{ name = 'M', value = 0 }}] }}]\n\
             struct = [{{ name = 'S', field = [{{ name = 'f', type = {escaped} }}] }}]"
        ))?;
        Some(model.structs[0].fields[0].ty.clone())
    };
    if let Some(ty) = field_type(written) {
        assert_eq!(field_type(&ty.to_string()), Some(ty));
    }
}

/// Refreshing regions a second time changes nothing.
pub fn regions(bytes: &[u8]) {
    let Some((choice, bytes)) = bytes.split_first() else {
        return;
    };
    // One choice in six is a language that has only line templates.
    let language = LANGUAGES.get(usize::from(*choice) % (LANGUAGES.len() + 1));
    let extension = language.map_or("lua", |it| it.extensions[0]);
    let path = Path::new("a").with_extension(extension);
    match refresh(&path, bytes, &MODEL, None) {
        Ok(fresh) => {
            assert!(refresh(&path, &fresh, &MODEL, None).unwrap() == fresh)
        }
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

/// A library's file, or its descriptions on lines of their own, gives an error that can be shown, or
/// an interface that no back end panics on.
pub fn library(bytes: &[u8]) {
    let read = match bytes.starts_with(b"{") {
        true => {
            let lines = bytes.trim_ascii().split(|byte| *byte == b'\n');
            spec::library::from_descriptions("a.so", &Vec::from_iter(lines), &MODEL)
        }
        false => spec::library::parse("a.so", bytes, &MODEL),
    };
    wrap(read);
}

fn wrap(read: Result<Interface>) {
    let options = Options::default_for(&MODEL);
    let wrapped = read.and_then(|interface| {
        let mut all = LANGUAGES
            .iter()
            .filter(|it| !interface.is_plain() || it.backend.wraps_plain());
        all.try_for_each(|it| it.backend.wrap(&MODEL, &interface, &options).map(drop))
    });
    assert!(
        wrapped
            .err()
            .is_none_or(|error| !error.to_string().is_empty())
    );
}

/// Any bytes give an error that can be shown, or an interface that no back end panics on, and whose
/// plans name only what a wrapper can hold, compare and measure.
pub fn interface(bytes: &[u8]) {
    let source = Source::new("a.toml", decode(bytes).text);
    let read = spec::interface::load(&source, &MODEL).map(|(_, interface)| interface);
    (read.iter().flat_map(Interface::callables)).for_each(assert_relations_fit);
    wrap(read);
}

fn assert_relations_fit(function: &Callable) {
    let Plan {
        inputs,
        outputs,
        steps,
        ..
    } = &function.plan;
    assert_eq!(inputs.len(), function.parameters.len());
    let is_tensor = |at: usize| matches!(inputs[at].converter, Converter::Tensor { .. });
    let is_integer = |it: &Converter| matches!(it, Converter::Number { name } if name.is_integer());
    for (at, step) in steps.iter().enumerate() {
        assert!(!steps[..at].contains(step));
        match step {
            Step::Hold(Hold { held, by }) => {
                assert!(steps.contains(&Step::Lend { input: *held }));
                assert!(!(is_tensor(*held) && steps.contains(&Step::Give { input: *held })));
                assert!(match *by {
                    Holder::Argument { index } => {
                        index != *held
                            && matches!(inputs[index].converter, Converter::Object { .. })
                    }
                    Holder::Field { index } => !outputs[index].is_scratch,
                });
            }
            Step::CheckDisjoint { first, second } => {
                assert!(first < second && is_tensor(*first) && is_tensor(*second));
            }
            Step::Measure(measure) => {
                assert!(is_integer(&outputs[measure.output].converter) && !measure.of.is_empty());
            }
            _ => {}
        }
    }
    for output in outputs {
        let Converter::Array(array) = &output.converter else {
            continue;
        };
        let is_reserved = steps.contains(&Step::Reserve {
            output: output.index,
        });
        assert_eq!(is_reserved, !array.capacity.is_empty());
        assert!(
            array
                .extents
                .iter()
                .chain(&array.capacity)
                .all(|length| match *length {
                    Length::Fixed { count } => count > 0,
                    Length::Input { index } => is_integer(&inputs[index].converter),
                    Length::Output { index } => is_integer(&outputs[index].converter),
                })
        );
    }
}

/// The paths of an accepted reply stay below the output folder.
pub fn plugin_reply(bytes: &[u8]) {
    let Some(reply) = Reply::parse(bytes)
        .ok()
        .filter(|reply| reply.warnings("toy").is_ok())
    else {
        return;
    };
    for file in &reply.files {
        let mut parts = Path::new(&file.path).components().peekable();
        assert!(parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_))));
    }
}

/// Any bytes are audited or skipped, and what is found can be fixed, and shown in every format.
/// The regions that `adopt` adds are fresh.
pub fn audit(bytes: &[u8]) {
    static AUDITOR: LazyLock<Auditor<'static>> = LazyLock::new(|| Auditor::new(&MODEL));
    // The first line is the file's name, which tells its language.
    let end = bytes.iter().position(|byte| *byte == b'\n').unwrap_or(0);
    let name = decode(&bytes[..end]).text;
    let (path, bytes) = (Path::new(&*name), &bytes[end..]);
    let Ok(audited) = AUDITOR.audit(&name, bytes) else {
        return;
    };
    if let Ok(unfiltered) = AUDITOR.audit_unfiltered(&name, bytes) {
        assert_eq!(audited.checked, unfiltered.checked);
    }
    let fixes = Vec::from_iter(audited.findings.iter().filter_map(|it| it.fix.as_ref()));
    fix::apply(&AUDITOR, &name, bytes, &audited, &fixes);
    let adopter = Adopter {
        auditor: &AUDITOR,
        model: &MODEL,
        config: None,
        threshold: Certainty::Likely,
    };
    let (adopted, _) = adopter.adopt(path, bytes.into());
    assert!(adopted == bytes || refresh(path, &adopted, &MODEL, None).unwrap() == adopted);
    let mut report = Report {
        findings: audited.findings,
        checked: audited.checked,
        remarks: audited.remarks,
    };
    for format in [Format::Text, Format::Json, Format::Github, Format::Sarif] {
        report.render(format);
    }
}
