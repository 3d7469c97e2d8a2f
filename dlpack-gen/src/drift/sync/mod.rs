//! Adds a newer header's items to the text of a spec.

mod additions;
mod document;
mod draft;

use std::sync::Arc;

use self::additions::Additions;
use self::document::SpecDocument;
pub(crate) use self::draft::{draft, new_interface};
use crate::base::error::Result;
use crate::base::source::Source;
use crate::drift::observed::Observed;
use crate::drift::report::{Finding, Rule, Severity};
use crate::model::Model;

/// A spec with a header's items in it.
pub(crate) struct Synced {
    pub(crate) text: String,
    /// Each change, as a line for people.
    pub(crate) changes: Vec<String>,
}

/// Whether a finding is one that adding to the spec can settle, or that needs no settling.
pub(crate) fn is_additive(finding: &Finding, model: &Model) -> bool {
    let mut versions = model
        .constants
        .iter()
        .filter(|it| it.version_part.is_some());
    finding.rule == Rule::UnknownItem
        || finding.severity < Severity::Error
        || (finding.rule == Rule::WrongValue && versions.any(|it| it.name == finding.item))
}

/// Adds what `header` has and `model` lacks to `spec`, from which `model` was loaded.
pub(crate) fn sync(spec: &Arc<Source>, model: &Model, header: &Observed) -> Result<Synced> {
    let Additions { version, entries } = Additions::of(header, model)?;
    let mut document = SpecDocument::parse(spec)?;
    let mut changes = Vec::new();
    if version > model.version {
        document.raise_version(model.version, version);
        changes.push(format!("version {} becomes {version}", model.version));
    }
    for entry in entries {
        changes.push(format!("new {}", entry.title));
        document.add(entry);
    }
    Ok(Synced {
        text: document.into_text(),
        changes,
    })
}
