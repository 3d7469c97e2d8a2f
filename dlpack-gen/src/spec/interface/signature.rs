//! Sorts a function's C parameters into the arguments that callers pass, the results that they get, and
//! the lengths and user data that the wrapper looks after.

use super::answers::{Count, RETURN};
use super::format::ValueTable;
use super::passing::{Entry, Passing};
use super::relations::Relations;
use super::spelling::Kind;
use super::value::{Typed, Types};
use crate::base::error::Problem;
use crate::base::source::Place;
use crate::base::text::{quoted, suggestion};
use crate::model::Cased;
use crate::model::interface::{Argument, CParameter, CType, Extent, Length, Measure, Role, Value};

/// A function's parameters and result, lowered.
#[derive(Default)]
pub(super) struct Signature<'a> {
    pub(super) arguments: Vec<Argument>,
    pub(super) parameters: Vec<CParameter>,
    /// Each with its value, unless callers do not get it.
    pub(super) fields: Vec<(Option<Value>, CType)>,
    pub(super) measures: Vec<Measure>,
    pub(super) relations: Relations<'a>,
}

/// What one entry is to the others.
#[derive(Clone, Copy, Default)]
struct Links {
    /// It is the length of an array that goes in.
    is_measured: bool,
    /// It is the length of an array that comes out.
    is_extent: bool,
    /// It is the user data of the callback at that position.
    context_of: Option<usize>,
    argument: Option<usize>,
    field: Option<usize>,
}

/// The C result comes first, if callers get it, since it is the first field.
struct Entries<'e, 'a> {
    all: &'e [Entry<'a>],
    links: Vec<Links>,
}

impl<'a> Types<'a> {
    pub(super) fn signature(&mut self, all: &[Entry<'a>]) -> Option<Signature<'a>> {
        let entries = self.report(Entries::linked(all))?;
        let typed = Vec::from_iter((0..all.len()).map(|at| self.typed(&entries, at)));
        let typed: Vec<_> = typed.into_iter().collect::<Option<_>>()?;
        let mut signature = Signature::default();
        for (at, Typed { value, c }) in typed.iter().enumerate() {
            let (entry, links) = (&all[at], entries.links[at]);
            if entry.table.name.is_some() {
                signature.parameters.push(entries.parameter(at, c));
            }
            if links.argument.is_some() {
                signature.add_argument(entry.table, value, c, self);
            }
            if links.field.is_some() {
                let is_changed = entry.passing == Passing::ByAddress { is_changed: true };
                let is_returned = (entry.is_result || is_changed) && !links.is_extent;
                signature.add_field(entry.table, is_returned.then_some(value), c, self);
            }
            if let (true, Some(output)) = (links.is_measured, links.field) {
                let name = entry.table.name().into();
                let of = entries.extents_named(entry.table.name(), &typed);
                signature.measures.push(Measure { output, name, of });
            }
        }
        Some(signature)
    }

    fn typed(&mut self, entries: &Entries<'_, 'a>, at: usize) -> Option<Typed> {
        let entry = &entries.all[at];
        let lengths = || entry.table.lengths().iter().map(|it| entries.length(it));
        match entry.passing {
            Passing::Array => self.array_argument(entry),
            Passing::LibraryArray => self.array_result(entry, lengths().collect(), Vec::new()),
            Passing::Reserved => {
                let extents = match &entry.table.used {
                    Some(used) => vec![entries.length(&Count::Named(used.value.clone()))],
                    None => lengths().collect(),
                };
                self.array_result(entry, extents, lengths().collect())
            }
            Passing::Value | Passing::Pointer | Passing::ByAddress { .. } | Passing::Filled => {
                self.single(entry)
            }
        }
    }
}

impl<'a> Signature<'a> {
    pub(super) fn add_argument(
        &mut self,
        table: &'a ValueTable,
        value: &Value,
        c: &CType,
        types: &Types<'a>,
    ) {
        self.relations.add_argument(table, c, &types.cells);
        self.arguments.push(argument(table.name(), value.clone()));
    }

    pub(super) fn add_field(
        &mut self,
        table: &'a ValueTable,
        value: Option<&Value>,
        c: &CType,
        types: &Types<'a>,
    ) {
        self.relations
            .add_field(table, value.map(|_| c), &types.cells);
        self.fields.push((value.cloned(), c.clone()));
    }
}

pub(super) fn argument(name: &str, ty: Value) -> Argument {
    Argument {
        name: name.into(),
        cased: Cased::new(name),
        ty,
        doc: Vec::new(),
        default: None,
    }
}

impl<'e, 'a> Entries<'e, 'a> {
    fn linked(all: &'e [Entry<'a>]) -> Result<Self, Problem> {
        let links = vec![Links::default(); all.len()];
        let mut entries = Self { all, links };
        for (at, entry) in all.iter().enumerate() {
            entries.link_lengths(entry)?;
            entries.link_context(at, entry)?;
        }
        entries.number();
        Ok(entries)
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|it| it.table.name() == name)
    }

    fn link_lengths(&mut self, entry: &Entry<'a>) -> Result<(), Problem> {
        let Some(array) = &entry.table.array else {
            return Ok(());
        };
        for count in entry.table.lengths() {
            let Count::Named(name) = count else { continue };
            let at = self.integer_named(name, &array.place)?;
            if self.all[at].is_result && entry.passing != Passing::LibraryArray {
                let message = format!(
                    "the wrapper needs this length before the call, and `{name}` comes after it"
                );
                let help = "if the function reads it first, give it `out = \"both\"`; `used` names how much was filled";
                return Err(Problem::at(&array.place, message).help(help));
            }
            match entry.passing {
                Passing::Array => self.links[at].is_measured = true,
                _ => self.links[at].is_extent |= entry.table.used.is_none(),
            }
        }
        if let Some(used) = &entry.table.used {
            if entry.table.lengths().len() > 1 {
                return Err(Problem::at(
                    &used.place,
                    "`used` is only for an array with one axis",
                ));
            }
            let at = self.integer_named(&used.value, &used.place)?;
            self.links[at].is_extent = true;
        }
        Ok(())
    }

    fn integer_named(&self, name: &str, place: &Place) -> Result<usize, Problem> {
        let is_integer = |it: &Entry<'_>| {
            it.ty.integer().is_some()
                && matches!(it.passing, Passing::Value | Passing::ByAddress { .. })
        };
        self.position(name)
            .filter(|it| is_integer(&self.all[*it]))
            .ok_or_else(|| {
                let known = self
                    .all
                    .iter()
                    .filter(|it| is_integer(it))
                    .map(|it| it.table.name());
                let message = match name {
                    RETURN => "the C result is no integer that the wrapper returns".into(),
                    _ => format!("{} is no integer parameter of this function", quoted(name)),
                };
                Problem::at(place, message).help(suggestion(name, known))
            })
    }

    fn link_context(&mut self, callback: usize, entry: &Entry<'a>) -> Result<(), Problem> {
        let Kind::Callback(table) = entry.ty.kind else {
            return Ok(());
        };
        let Some(context) = &entry.table.context else {
            return Ok(());
        };
        let is_free =
            |at: &usize| super::callbacks::is_context(&self.all[*at]) && !self.all[*at].is_result;
        let message = match self.position(&context.value.0).filter(is_free) {
            Some(_) if table.context.is_none() => {
                format!("`{}` has no `context` of its own", entry.ty.name)
            }
            Some(at) => {
                // Callbacks that share their user data are told apart by their functions.
                self.links[at].context_of.get_or_insert(callback);
                return Ok(());
            }
            None => format!(
                "expected a parameter that is a `*mut void`, found `{}`",
                context.value.0
            ),
        };
        Err(Problem::at(&context.place, message))
    }

    /// Gives each entry its index among the arguments, among the fields, or both.
    fn number(&mut self) {
        let (mut arguments, mut fields) = (0.., 0..);
        for (entry, links) in self.all.iter().zip(&mut self.links) {
            let is_hidden = links.is_measured || links.context_of.is_some();
            if !entry.is_result && !is_hidden {
                links.argument = arguments.next();
            }
            if entry.is_result
                || links.is_measured
                || matches!(entry.passing, Passing::ByAddress { .. })
            {
                links.field = fields.next();
            }
        }
    }

    /// Its name has been checked.
    fn length(&self, count: &Count) -> Length {
        let links = match count {
            Count::Fixed(count) => return Length::Fixed { count: *count },
            Count::Named(name) => self.links[self.position(name).expect("lengths are linked")],
        };
        match (links.field, links.argument) {
            (Some(index), _) => Length::Output { index },
            (None, index) => Length::Input {
                index: index.expect("an integer is an argument or a field"),
            },
        }
    }

    /// The axes of the arrays that go in with that length.
    fn extents_named(&self, name: &str, typed: &[Typed]) -> Vec<Extent> {
        let mut extents = Vec::new();
        for ((entry, links), typed) in self.all.iter().zip(&self.links).zip(typed) {
            let Some(input) = links.argument else {
                continue;
            };
            for (axis, count) in entry.table.lengths().iter().enumerate() {
                if *count == Count::Named(name.into()) {
                    extents.push(match typed.c {
                        _ if entry.is_buffer() => Extent::Bytes { input },
                        CType::PlainCell { .. } => Extent::Items { input },
                        _ => Extent::Axis { input, axis },
                    });
                }
            }
        }
        extents
    }

    fn parameter(&self, at: usize, ty: &CType) -> CParameter {
        let (entry, links) = (&self.all[at], self.links[at]);
        let is_by_value = entry.passing == Passing::Value && !entry.is_result;
        let is_prepared =
            is_by_value || matches!(entry.passing, Passing::Reserved | Passing::Filled);
        let role = match (links.argument, links.field) {
            (Some(index), Some(field)) => Role::ByAddress { index, field },
            (Some(index), None)
                if entry.passing == Passing::Array && !matches!(ty, CType::Text { .. }) =>
            {
                Role::Elements { index }
            }
            (Some(index), None) => Role::Argument { index },
            (None, Some(field)) if is_prepared => Role::Prepared { field },
            (None, Some(field)) => {
                let (role, ty) = (Role::Out { field }, CType::Fields);
                return CParameter { role, ty };
            }
            (None, None) => {
                let index = links.context_of.and_then(|it| self.links[it].argument);
                Role::Context {
                    index: index
                        .expect("only user data is neither, and its callback is an argument"),
                }
            }
        };
        let ty = ty.clone();
        CParameter { role, ty }
    }
}
