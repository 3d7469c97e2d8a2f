//! The names in one scope of an interface file.

use std::collections::HashMap;

use super::spelling::built_in;
use crate::base::document::{Identifier, Spanned};
use crate::base::error::{Problem, Problems};
use crate::base::source::Place;
use crate::model::Cased;

/// Names that must differ in more than case and underscores, which languages change.
#[derive(Default)]
pub(super) struct Scope(HashMap<String, Place>);

impl Scope {
    pub(super) fn claim(&mut self, name: &Spanned<Identifier>, problems: &mut Problems) -> Cased {
        let (cased, place) = (Cased::new(&name.value.0), &name.place);
        if let Some(first) = self.0.insert(cased.pascal.to_lowercase(), place.clone()) {
            let problem = Problem::at(place, format!("the name `{}` is taken", name.value.0));
            let help = "names must differ in more than case and underscores";
            problems.push(problem.label(&first, "by this").help(help));
        }
        cased
    }

    pub(super) fn claim_type(
        &mut self,
        name: &Spanned<Identifier>,
        problems: &mut Problems,
    ) -> Cased {
        let text = &name.value.0;
        let is_built_in = built_in().any(|(it, _)| it == text);
        if is_built_in || !text.starts_with(|first: char| first.is_ascii_uppercase()) {
            let message = format!("expected a type's name such as `Decoder`, found `{text}`");
            problems.push(Problem::at(&name.place, message).help("`c_name` holds the name in C"));
        }
        self.claim(name, problems)
    }
}
