//! The types of parameters and results that are no arrays.

use std::collections::{HashMap, HashSet};

use super::answers::Symbol;
use super::format::{InterfaceFile, ValueTable, is_set};
use super::keys::ownership;
use super::passing::{Entry, Passing, refuse};
use super::spelling::{Kind, Names, Spelled};
use super::tensor::{self, Unstated};
use crate::base::document::Spanned;
use crate::base::error::{Problem, Problems};
use crate::model::Model;
use crate::model::interface::{
    Access, CType, CallbackSignature, Cells, Direction, Ownership, PlainTensor, Record,
    TensorStruct, Value,
};

/// Lowers a file's types. A method that returns `None` has reported why.
pub(super) struct Types<'a> {
    pub(super) file: &'a InterfaceFile,
    pub(super) model: &'a Model,
    pub(super) problems: &'a mut Problems,
    pub(super) names: Names<'a>,
    pub(super) cells: Cells<'static>,
    /// The structs that have been lowered, with `None` for one that has a problem.
    pub(super) records: HashMap<&'a str, Option<Record>>,
    /// The structs that are being lowered, each inside the one before it.
    pub(super) open_structs: Vec<&'a str>,
    /// The cell and the signature of each callback that has no problem.
    pub(super) callbacks: HashMap<&'a str, (usize, CallbackSignature)>,
    /// The classes whose objects some function takes over.
    pub(super) given_classes: HashSet<&'a str>,
}

/// A parameter or a result, as callers see it and as C does.
pub(super) struct Typed {
    pub(super) value: Value,
    pub(super) c: CType,
}

impl<'a> Types<'a> {
    pub(super) fn new(
        file: &'a InterfaceFile,
        model: &'a Model,
        problems: &'a mut Problems,
    ) -> Self {
        Self {
            file,
            model,
            problems,
            names: Names::new(file),
            cells: Cells::plain(),
            records: HashMap::new(),
            open_structs: Vec::new(),
            callbacks: HashMap::new(),
            given_classes: HashSet::new(),
        }
    }

    pub(super) fn fail<T>(&mut self, problem: Problem) -> Option<T> {
        self.problems.push(problem);
        None
    }

    pub(super) fn report<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_or_else(|problem| self.fail(problem), Some)
    }

    pub(super) fn spelled(&mut self, table: &ValueTable) -> Option<Spelled<'a>> {
        self.report(self.names.spelled(table))
    }

    /// For an out-pointer, it is the type that is stored.
    pub(super) fn single(&mut self, entry: &Entry<'a>) -> Option<Typed> {
        let name = entry.ty.name.to_owned();
        let (value, c) = match entry.ty.kind {
            Kind::Scalar(name) => (Value::Scalar { name }, CType::Scalar { name }),
            Kind::Enum(_) => (Value::Enum { name: name.clone() }, CType::Enum { name }),
            Kind::Char => (Value::Text, self.text(entry)?),
            Kind::Void => {
                ownership(entry, self.problems);
                let (value, c) = (Value::Address, CType::Address);
                return Some(Typed { value, c });
            }
            Kind::Handle(_) => self.handle(entry)?,
            Kind::Tensor(form) => {
                let mut tensor = self.tensor(entry, form);
                tensor.is_filled = entry.passing == Passing::Filled;
                let shown = Value::Tensor(tensor.shown(entry.is_result));
                (shown, CType::PlainTensor(tensor.into()))
            }
            Kind::Device | Kind::DataType | Kind::Struct(_) => self.structure(entry)?,
            Kind::Callback(_) => self.callback_argument(entry)?,
        };
        let c = match entry.passing {
            Passing::Pointer if entry.ty.kind.is_number() => CType::Nullable { to: c.into() },
            _ => c,
        };
        let value = optional_if_set(entry.table, value);
        Some(Typed { value, c })
    }

    /// The function that a result's `release` names. It is empty for "nothing".
    pub(super) fn stated_release(&mut self, table: &ValueTable) -> Option<Option<String>> {
        match &table.release {
            None => Some(None),
            Some(stated) => self.report(release_symbol(stated)).map(Some),
        }
    }

    /// The function that gets a result in the library's memory, if that is given.
    pub(super) fn release_of_memory(
        &mut self,
        entry: &Entry<'a>,
        owner: Ownership,
    ) -> Option<Option<String>> {
        let is_of_handles = matches!(entry.ty.kind, Kind::Handle(_));
        match (owner, self.stated_release(entry.table)?) {
            (Ownership::Given, None) => {
                let help = "add `release` with the function that frees its memory, or \"nothing\"";
                self.fail(refuse(entry.table, "given, and nothing releases it").help(help))
            }
            (Ownership::Lent, Some(_)) if !is_of_handles => self.refuse_lent_release(entry),
            (_, release) => Some(release.filter(|it| !it.is_empty())),
        }
    }

    fn refuse_lent_release<T>(&mut self, entry: &Entry<'a>) -> Option<T> {
        let is_given = |it: &Spanned<_>| it.value != super::answers::Owner::Lent;
        // An open or wrong `ownership` has its own problem.
        if !entry.table.ownership.as_ref().is_some_and(is_given) {
            self.problems
                .push(refuse(entry.table, "lent, so it has no `release`"));
        }
        None
    }

    fn text(&mut self, entry: &Entry<'a>) -> Option<CType> {
        let owned = ownership(entry, self.problems) == Ownership::Given;
        let release = self.stated_release(entry.table)?;
        match (owned, release.as_deref()) {
            (false, Some(_)) => self.refuse_lent_release(entry),
            (true, None) if self.file.release_string.is_none() => {
                let problem = Problem::at(&entry.table.ty.place, "nothing releases this string");
                self.fail(
                    problem.help("add `release`, or set `release_string` at the top of the file"),
                )
            }
            (_, Some("")) => Some(CType::Text {
                owned: false,
                release: None,
            }),
            _ => Some(CType::Text { owned, release }),
        }
    }

    fn handle(&mut self, entry: &Entry<'a>) -> Option<(Value, CType)> {
        let owner = ownership(entry, self.problems);
        let release = match (owner, self.stated_release(entry.table)?) {
            (Ownership::Lent, Some(_)) => return self.refuse_lent_release(entry),
            (Ownership::Lent, None) if entry.is_result => Some(String::new()),
            (_, release) => release,
        };
        let access = self.access_to_handle(entry, owner);
        let name = entry.ty.name.to_owned();
        let c = CType::Handle {
            name: name.clone(),
            mutable: is_mutable_handle(&entry.ty),
            ownership: owner,
            release,
        };
        Some((Value::Handle { name, access }, c))
    }

    pub(super) fn access_to_handle(&mut self, entry: &Entry<'a>, owner: Ownership) -> Access {
        if owner != Ownership::Lent && !entry.is_result {
            self.given_classes.insert(entry.ty.name);
        }
        match (owner, is_mutable_handle(&entry.ty)) {
            (Ownership::Lent, true) => Access::Write,
            (Ownership::Lent, false) => Access::Read,
            (Ownership::Given | Ownership::GivenOnSuccess, _) => Access::Own,
        }
    }

    fn tensor(&mut self, entry: &Entry<'a>, form: TensorStruct) -> PlainTensor {
        let owner = ownership(entry, self.problems);
        self.contract(entry.table, (form, owner), entry.is_result)
    }

    pub(super) fn contract(
        &mut self,
        table: &ValueTable,
        passing: (TensorStruct, Ownership),
        is_result: bool,
    ) -> PlainTensor {
        let unstated = match (is_result, self.file.format.value.0) {
            (true, _) => Unstated::Any,
            (false, 1) => Unstated::ContiguousOnCpu,
            (false, _) => Unstated::Refused,
        };
        tensor::resolve(
            table,
            passing,
            is_result,
            unstated,
            self.model,
            self.problems,
        )
    }

    fn structure(&mut self, entry: &Entry<'a>) -> Option<(Value, CType)> {
        let cell = self.item_cell(entry, Ownership::Lent)?;
        if !entry.is_result {
            self.mark(entry.table, cell, Direction::In)?;
        }
        if entry.is_result || entry.passing == (Passing::ByAddress { is_changed: true }) {
            self.mark(entry.table, cell, Direction::Out)?;
        }
        let c = match entry.passing {
            Passing::Pointer => {
                let mut release = None;
                if entry.is_result {
                    let owner = ownership(entry, self.problems);
                    release = self.release_of_memory(entry, owner)?;
                }
                let ownership = Ownership::Lent;
                CType::PlainCell {
                    cell,
                    ownership,
                    release,
                }
            }
            _ => {
                let release = self
                    .stated_release(entry.table)?
                    .filter(|it| !it.is_empty());
                CType::Inline { cell, release }
            }
        };
        Some((self.cells.get(cell).ty.clone(), c))
    }
}

/// It is empty for "nothing".
pub(super) fn release_symbol(stated: &Spanned<Symbol>) -> Result<String, Problem> {
    match &stated.value {
        Symbol::Named(name) => Ok(name.clone()),
        Symbol::Nothing => Ok(String::new()),
        Symbol::Open => Err(Problem::at(&stated.place, "`release` is left open")
            .help("expected the C name of the function that releases it, or \"nothing\"")),
    }
}

pub(super) fn optional_if_set(table: &ValueTable, value: Value) -> Value {
    match is_set(&table.optional) {
        true => Value::Optional { of: value.into() },
        false => value,
    }
}

/// A handle that is an integer has no `const`.
fn is_mutable_handle(ty: &Spelled<'_>) -> bool {
    !ty.kind.is_pointer() || ty.pointers.last() == Some(&true)
}
