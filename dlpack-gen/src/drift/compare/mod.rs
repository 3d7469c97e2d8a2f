//! Judges what a file says against the model. `verify`, `sync` and `audit` all come through here.

mod dtypes;
mod interface;
mod structs;
#[cfg(test)]
mod tests;
mod types;
mod values;

pub(crate) use self::interface::compare_interface;
use crate::base::text::{joined, quoted};
use crate::drift::observed::{Certainty, Name, Observed, Origin};
use crate::drift::report::{Finding, Rule, Severity};
use crate::model::{Model, Target, Version};

/// Everything in `observed` that differs from the model, as laid out for `target`.
pub(crate) fn compare(observed: &Observed, model: &Model, target: &Target) -> Vec<Finding> {
    let mut comparison = Comparison {
        observed,
        model,
        target,
        findings: Vec::new(),
    };
    comparison.constants();
    comparison.enums();
    comparison.dtypes();
    comparison.structs();
    comparison.functions();
    comparison.findings
}

struct Comparison<'a> {
    observed: &'a Observed,
    model: &'a Model,
    target: &'a Target,
    findings: Vec<Finding>,
}

impl Comparison<'_> {
    fn is_header(&self) -> bool {
        matches!(self.observed.origin, Origin::Header { .. })
    }

    /// Turns the errors of a likely copy into warnings without fixes.
    fn soften_from(&mut self, start: usize, certainty: Certainty) {
        for finding in &mut self.findings[start..] {
            if certainty == Certainty::Likely && finding.severity == Severity::Error {
                (finding.severity, finding.fix) = (Severity::Warning, None);
                finding.message += &format!(" (if this is a copy of {})", self.model.title);
            }
        }
    }

    /// Reports a name that a header has and the spec lacks. A copy may have names of its own.
    fn unknown(&mut self, name: &Name, found: String) {
        if self.is_header() {
            let message = format!("the spec lacks {}, {found}", quoted(&name.written));
            let finding = Finding::new(Rule::UnknownItem, &name.place, &name.written, message);
            self.findings.push(finding.sides("nothing", found));
        }
    }

    /// Reports an item that a header of its version should have. `within` is where it belongs.
    fn absent(&mut self, item: &str, since: Version, expected: String, within: Option<&Name>) {
        if let Origin::Header { version, place } = &self.observed.origin
            && since <= *version
        {
            let title = &self.model.title;
            let message = format!(
                "this {title} {version} header lacks `{item}`, {expected}, which came in {since}"
            );
            let place = within.map_or(place, |name| &name.place);
            let finding = Finding::new(Rule::MissingItem, place, item, message);
            self.findings.push(finding.sides(expected, "nothing"));
        }
    }

    /// Reports, as one finding, those of `names` that the spec has since changed.
    fn former_names<'n>(&mut self, item: &str, names: impl IntoIterator<Item = &'n Name>) {
        let names: Vec<&Name> = names.into_iter().collect();
        // A former name beside the present one is an alias, kept on purpose.
        let is_alone = |name: &Name| !names.iter().any(|it| it.item == name.item && !it.former);
        let former = names.iter().filter(|name| name.former && is_alone(name));
        let pairs: Vec<_> = former
            .filter_map(|name| Some((*name, name.item.as_deref()?)))
            .collect();
        let Some((first, _)) = pairs.first() else {
            return;
        };
        let change =
            |(name, now): &(&Name, &str)| format!("{} is now `{now}`", quoted(&name.written));
        let message = joined(pairs.iter().map(change), ", ");
        let finding = Finding::new(Rule::FormerName, &first.place, item, message);
        self.findings.push(finding.sides(
            joined(pairs.iter().map(|(_, now)| now), ", "),
            joined(pairs.iter().map(|(name, _)| &name.written), ", "),
        ));
    }
}

/// The spec's name for an item, with the file's where that is another.
fn titled(item: &str, name: &Name) -> String {
    if item.rsplit('.').next() == Some(&name.written) {
        format!("`{item}`")
    } else {
        format!("{} (`{item}`)", quoted(&name.written))
    }
}
