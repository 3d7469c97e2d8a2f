//! Compares an interface file with its library's header.

mod structs;
mod types;

use std::collections::BTreeMap;

use self::types::{is_bool, is_char};
use crate::base::document::Spanned;
use crate::base::text::joined;
use crate::drift::observed::{Api, Prototype, Slot, Ty};
use crate::drift::report::{Finding, Rule};
use crate::model::{Model, Target};
use crate::spec::interface::answers::Symbol;
use crate::spec::interface::format::{
    CallbackTable, EnumTable, FunctionTable, HandleTable, InterfaceFile, ValueTable, c_name, is_set,
};
use crate::spec::interface::spelling::{Kind, Names};

/// Each difference once. It names its targets, unless it holds on all.
pub(crate) fn compare_interface(
    file: &InterfaceFile,
    apis: &[Api],
    targets: &[Target],
    model: &Model,
) -> Vec<Finding> {
    let names = &Names::new(file);
    let mut merged = BTreeMap::new();
    for (api, target) in apis.iter().zip(targets) {
        let mut comparison = Comparison {
            api,
            target,
            model,
            names,
            findings: Vec::new(),
        };
        comparison.file(file);
        for finding in comparison.findings {
            let key = (finding.item.clone(), finding.message.clone());
            let (_, triples) = merged.entry(key).or_insert((finding, Vec::new()));
            if triples.last() != Some(&&target.triple) {
                triples.push(&target.triple);
            }
        }
    }
    let scoped = |(mut finding, triples): (Finding, Vec<_>)| {
        if triples.len() < targets.len() {
            finding.message += &format!(" (on {})", joined(triples, ", "));
        }
        finding
    };
    merged.into_values().map(scoped).collect()
}

struct Comparison<'a> {
    api: &'a Api,
    target: &'a Target,
    model: &'a Model,
    names: &'a Names<'a>,
    findings: Vec<Finding>,
}

impl<'a> Comparison<'a> {
    fn file(&mut self, file: &InterfaceFile) {
        file.enums.iter().for_each(|it| self.enumeration(it));
        file.functions.iter().for_each(|it| self.function(it));
        file.handles.iter().for_each(|it| self.handle(it));
        file.structs.iter().for_each(|it| self.structure(it));
        file.callbacks.iter().for_each(|it| self.callback_type(it));
        if let Some(release) = &file.release_string {
            self.release_of_memory(&c_name(&file.name, Some(release)), "c_char", is_char);
        }
    }

    fn handle(&mut self, handle: &HandleTable) {
        let name = c_name(&handle.name, handle.c_name.as_ref());
        let Some(pointee) = self.api.pointee(&name.value) else {
            // An integer need not have a typedef.
            if handle.integer.is_none() || handle.c_name.is_some() {
                return self.missing("type", &name);
            }
            return self.release_of_handle(handle, handle.release.as_ref());
        };
        if let Some(integer) = &handle.integer
            && !self.is_handle(handle, &self.api.types[&name.value])
        {
            let found = &self.api.types[&name.value];
            let message = format!(
                "`{}` is `{found}`, expected `{}`",
                name.value, integer.value
            );
            let finding = Finding::new(Rule::WrongSignature, &integer.place, &name.value, message);
            return self.findings.push(finding.sides(&integer.value, found));
        }
        self.release_of_handle(handle, handle.release.as_ref());
        if !handle.fields.is_empty() {
            self.fields(&name, &handle.fields, pointee, false);
        }
    }

    fn missing(&mut self, kind: &str, Spanned { value, place }: &Spanned<String>) {
        let message = format!("the header has no {kind} `{value}`");
        let finding = Finding::new(Rule::MissingItem, place, value, message);
        self.findings.push(finding.sides(value, "nothing"));
    }

    fn differs(&mut self, rule: Rule, slot: &Slot, item: &str, sides: (String, String)) {
        let (expected, found) = sides;
        let message = format!("`{item}` is `{found}`, expected `{expected}`");
        let finding = Finding::new(rule, &slot.place, item, message);
        self.findings.push(finding.sides(expected, found));
    }

    fn enumeration(&mut self, table: &EnumTable) {
        let name = c_name(&table.name, table.c_name.as_ref());
        let ty = self.api.types.get(&name.value);
        // Its members may be macros, or those of an enum without a name.
        if ty.is_none() && table.c_name.is_some() {
            self.missing("type", &name);
        }
        let mut wanted: BTreeMap<_, _> = (table.members.iter())
            .map(|it| (c_name(&it.name, it.c_name.as_ref()), it.value.value))
            .map(|(name, value)| (name.value.clone(), (name, value)))
            .collect();
        let mut left_out = BTreeMap::new();
        for found in &self.api.values {
            let Some((_, value)) = wanted.remove(&found.name) else {
                let is_alias = || table.members.iter().any(|it| it.value.value == found.value);
                if matches!(ty, Some(Ty::Enum { .. })) && found.of.as_ref() == ty && !is_alias() {
                    left_out.insert(&found.name, found.value);
                }
                continue;
            };
            if value != found.value {
                let message = format!("`{}` is {}, expected {value}", found.name, found.value);
                let finding = Finding::new(Rule::WrongValue, &found.place, &found.name, message);
                self.findings.push(finding.sides(value, found.value));
            }
        }
        wanted
            .values()
            .for_each(|(name, _)| self.missing("value", name));
        if !left_out.is_empty() {
            let names = joined(left_out.keys(), ", ");
            let message = format!("the interface leaves {names} out of `{}`", name.value);
            let finding = Finding::new(Rule::MissingMembers, &name.place, &name.value, message);
            self.findings.push(finding.sides(names, "nothing"));
        }
    }

    fn prototype(&mut self, name: &Spanned<String>) -> Option<&'a Prototype> {
        let found = self.api.functions.get(&name.value);
        if found.is_none() {
            self.missing("function", name);
        }
        found
    }

    fn release_of_handle(&mut self, handle: &HandleTable, release: Option<&Spanned<Symbol>>) {
        let Some(name) = release.and_then(named) else {
            return;
        };
        let by_address = is_set(&handle.release_by_address);
        let stars = usize::from(by_address) + usize::from(handle.integer.is_none());
        let expected = "*mut ".repeat(stars) + &handle.name.value.0;
        self.release(&name, &expected, |comparison, ty| match (by_address, ty) {
            (true, Ty::Pointer { to, .. }) => comparison.is_handle(handle, to),
            (false, Ty::Pointer { to, .. }) if handle.integer.is_none() && **to == Ty::Void => true,
            _ => !by_address && comparison.is_handle(handle, ty),
        });
    }

    /// Of what a result's own `release` names.
    fn release_of_result(&mut self, table: &ValueTable, theirs: &Ty) {
        let (Some(name), Ok(ours)) = (
            table.release.as_ref().and_then(named),
            self.names.spelled(table),
        ) else {
            return;
        };
        match ours.kind {
            Kind::Handle(handle) if table.lengths().is_empty() => {
                self.release_of_handle(handle, table.release.as_ref());
            }
            _ => {
                let elements = Api::peel(theirs).1;
                self.release_of_memory(&name, ours.name, |it| Api::peel(it).1 == elements);
            }
        }
    }

    fn release_of_memory(
        &mut self,
        name: &Spanned<String>,
        pointee: &str,
        fits: impl Fn(&Ty) -> bool,
    ) {
        self.release(
            name,
            &format!("*mut {pointee}"),
            |_, ty| matches!(ty, Ty::Pointer { to, .. } if **to == Ty::Void || fits(to)),
        );
    }

    fn release(
        &mut self,
        name: &Spanned<String>,
        expected: &str,
        fits: impl Fn(&Self, &Ty) -> bool,
    ) {
        let Some(found) = self.prototype(name) else {
            return;
        };
        let takes_it = matches!(&found.parameters[..], [only] if fits(self, &only.ty));
        let is_ignorable = matches!(
            found.returns.ty,
            Ty::Void | Ty::Int { .. } | Ty::Enum { .. }
        ) || is_bool(&found.returns.ty);
        if !takes_it || !is_ignorable || found.oddity.is_some() {
            let sides = (
                format!("fn({expected})"),
                signature(found, |it| it.ty.to_string()),
            );
            self.differs(Rule::WrongSignature, &found.returns, &name.value, sides);
        }
    }

    /// Each function that takes the callback is compared with it, so its typedef need only exist.
    fn callback_type(&mut self, table: &CallbackTable) {
        let name = c_name(&table.name, table.c_name.as_ref());
        if table.c_name.is_some() && !self.api.types.contains_key(&name.value) {
            self.missing("type", &name);
        }
    }

    fn function(&mut self, table: &FunctionTable) {
        let name = c_name(&table.name, table.c_name.as_ref());
        let Some(found) = self.prototype(&name) else {
            return;
        };
        let names = Vec::from_iter(
            table
                .parameters
                .iter()
                .flat_map(|it| &it.name)
                .map(|it| &*it.value.0),
        );
        // A parameter may have another name, but not that of its neighbour.
        let is_moved = |(at, slot): (usize, &Slot)| {
            let ours = names
                .iter()
                .position(|it| it.eq_ignore_ascii_case(&slot.name));
            ours.is_some_and(|ours| ours != at)
        };
        if found.oddity.is_some()
            || found.parameters.len() != names.len()
            || found.parameters.iter().enumerate().any(is_moved)
        {
            let sides = (
                format!("fn({})", names.join(", ")),
                signature(found, |it| it.name.clone()),
            );
            return self.differs(Rule::WrongSignature, &found.returns, &name.value, sides);
        }
        let parameters = names.into_iter().zip(table.parameters.iter().map(Some));
        let all = (parameters.zip(&found.parameters))
            .chain([(("returns", table.returns.as_ref()), &found.returns)]);
        for ((part, ours), theirs) in all {
            if ours.map_or(theirs.ty == Ty::Void, |it| self.agrees(it, &theirs.ty)) {
                ours.into_iter()
                    .for_each(|it| self.release_of_result(it, &theirs.ty));
            } else {
                let expected = ours.map_or("void".into(), |it| self.shown(it));
                let sides = (expected, theirs.ty.with_signature());
                self.differs(
                    Rule::WrongSignature,
                    theirs,
                    &format!("{}.{part}", name.value),
                    sides,
                );
            }
        }
    }
}

fn named(symbol: &Spanned<Symbol>) -> Option<Spanned<String>> {
    Some(Spanned {
        value: symbol.value.name()?.into(),
        place: symbol.place.clone(),
    })
}

fn signature(function: &Prototype, part: impl Fn(&Slot) -> String) -> String {
    let oddity = (function.oddity.as_ref()).map_or(String::new(), |it| format!("{it} "));
    format!(
        "{oddity}fn({})",
        joined(function.parameters.iter().map(part), ", ")
    )
}
