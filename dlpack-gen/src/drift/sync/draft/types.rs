//! Spells a header's types, and drafts an entry for each enum, handle and struct when it is first used.

use std::collections::{HashMap, HashSet};

use super::Refusal;
use super::keys::{Keys, list};
use super::names::{Names, Scope, after_prefix, member_names};
use super::survey::{Survey, key_of_type, release_pattern, tensor_struct};
use crate::base::text::joined;
use crate::drift::observed::{Api, Slot, Ty};
use crate::model::interface::TensorStruct;
use crate::spec::interface::answers::{CName, OPEN};
use crate::spec::interface::conventions::release_of;
use crate::spec::interface::format::{InterfaceFile, c_name};
use crate::spec::interface::spelling::scalar_named;

pub(super) struct Drafter<'a> {
    pub(super) file: &'a InterfaceFile,
    /// One for each target. Drafts follow the first, and the others have to agree.
    pub(super) apis: &'a [Api],
    pub(super) survey: &'a Survey<'a>,
    pub(super) names: Names<'a>,
    /// The file's name for each type, by its kind of table and its key in the header.
    pub(super) types: HashMap<(Table, String), String>,
    /// The pattern of the conventions' `release`, or while that is open, the one that was offered.
    pub(super) release_pattern: Option<String>,
    pub(super) entries: Vec<Entry>,
    /// The handles among the entries that still lack their fields.
    pub(super) unfinished: Vec<(usize, &'a Ty)>,
    /// How many structs are being drafted, each inside the other.
    pub(super) depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Table {
    Enum,
    Handle,
    Struct,
    Callback,
    Function,
}

pub(super) struct Entry {
    pub(super) table: Table,
    pub(super) key: String,
    pub(super) name: String,
    pub(super) in_c: Option<String>,
    /// Its other keys.
    pub(super) rest: String,
}

/// What stands behind a type's pointers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Integer,
    /// A float, a `bool` or an enum.
    OtherNumber,
    Char,
    Void,
    Tensor(TensorStruct),
    Struct,
    Handle {
        is_integer: bool,
    },
    Callback,
}

/// A type as the file spells it.
#[derive(Clone)]
pub(super) struct Spelled {
    pub(super) kind: Kind,
    pub(super) name: String,
    /// For each pointer, outermost first, whether it is `*mut`.
    pub(super) pointers: Vec<bool>,
}

impl Spelled {
    pub(super) fn raw_pointer() -> Self {
        let (kind, name, pointers) = (Kind::Void, "void".into(), vec![true]);
        Self {
            kind,
            name,
            pointers,
        }
    }

    /// How many of its pointers lead to a value, and are not part of it. A tensor by value has -1.
    pub(super) fn depth(&self) -> isize {
        let is_pointer = matches!(
            self.kind,
            Kind::Char | Kind::Void | Kind::Tensor(_) | Kind::Handle { is_integer: false }
        );
        self.pointers.len() as isize - isize::from(is_pointer)
    }

    pub(super) fn is_mutable(&self) -> bool {
        self.pointers.first() == Some(&true)
    }

    pub(super) fn text(&self) -> String {
        let stars = self
            .pointers
            .iter()
            .map(|it| if *it { "*mut " } else { "*const " });
        joined(stars, "") + &self.name
    }
}

impl Refusal {
    /// `what` completes "`name` is".
    pub(super) fn of(slot: &Slot, what: &str) -> Self {
        let reason = match slot.name.contains("bindgen") {
            true => format!("a field without a name is {what}"),
            false => format!("`{}` is {what}", slot.name),
        };
        Self {
            place: Some(slot.place.clone()),
            reason,
        }
    }

    /// The same reason, for the slot that has this one inside it.
    pub(super) fn inside(self, slot: &Slot, what: &str) -> Self {
        Self::of(slot, &format!("{what} in which {}", self.reason))
    }
}

impl<'a> Drafter<'a> {
    pub(super) fn new(file: &'a InterfaceFile, apis: &'a [Api], survey: &'a Survey<'a>) -> Self {
        let declared = (file
            .enums
            .iter()
            .map(|it| (Table::Enum, &it.name, &it.c_name)))
        .chain(
            file.handles
                .iter()
                .map(|it| (Table::Handle, &it.name, &it.c_name)),
        )
        .chain(
            file.structs
                .iter()
                .map(|it| (Table::Struct, &it.name, &it.c_name)),
        )
        .chain(
            file.callbacks
                .iter()
                .map(|it| (Table::Callback, &it.name, &it.c_name)),
        );
        let types = declared.map(|(table, name, in_c)| {
            let in_c = c_name(name, in_c.as_ref()).value;
            let key = match apis[0].types.get(&in_c) {
                Some(
                    Ty::Enum { written, .. }
                    | Ty::Function {
                        item: Some(written),
                        ..
                    },
                ) => written,
                _ => key_of_type(&apis[0], &in_c),
            };
            ((table, key.into()), name.value.0.clone())
        });
        let stated = file.conventions.as_ref().and_then(|it| it.release.as_ref());
        Self {
            file,
            apis,
            survey,
            names: Names::new(file),
            types: types.collect(),
            release_pattern: stated.and_then(|it| match &*it.value {
                OPEN => release_pattern(survey, &apis[0]).map(|it| it.0),
                pattern => Some(pattern.into()),
            }),
            entries: Vec::new(),
            unfinished: Vec::new(),
            depth: 0,
        }
    }

    pub(super) fn api(&self) -> &'a Api {
        &self.apis[0]
    }

    /// Types come before functions, so that their questions stand together.
    pub(super) fn into_text(mut self) -> String {
        self.finish_handles();
        self.entries.sort_by_key(|it| it.table as u8);
        let text = |Entry {
                        table,
                        name,
                        in_c,
                        rest,
                        ..
                    }: &Entry| {
            let table = ["enum", "handle", "struct", "callback", "function"][*table as usize];
            let in_c = in_c
                .as_ref()
                .map_or(String::new(), |it| format!("c_name = \"{it}\"\n"));
            format!("\n[[{table}]]\nname = \"{name}\"\n{in_c}{rest}")
        };
        self.entries.iter().map(text).collect()
    }

    /// Forgets the entries after the first `count`.
    pub(super) fn undo(&mut self, count: usize) {
        for entry in self.entries.drain(count..) {
            self.names.types.free(&entry.name);
            self.types.remove(&(entry.table, entry.key));
        }
        self.unfinished.retain(|it| it.0 < count);
    }

    /// Runs `draft`, and keeps its entries only if it succeeds.
    pub(super) fn attempt<T>(
        &mut self,
        draft: impl FnOnce(&mut Self) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let count = self.entries.len();
        draft(self).inspect_err(|_| self.undo(count))
    }

    pub(super) fn known(&self, table: Table, key: &str) -> Option<String> {
        self.types.get(&(table, key.into())).cloned()
    }

    /// `stem` gives it its name.
    pub(super) fn add_type(
        &mut self,
        (table, key): (Table, &str),
        stem: &str,
        in_c: Option<&str>,
        rest: String,
    ) -> String {
        let name = self.names.claim_type(stem);
        self.types.insert((table, key.into()), name.clone());
        let (key, in_c) = (key.into(), in_c.map(String::from));
        self.entries.push(Entry {
            table,
            key,
            name: name.clone(),
            in_c,
            rest,
        });
        name
    }

    pub(super) fn spell(&mut self, slot: &Slot) -> Result<Spelled, Refusal> {
        let (pointers, base) = Api::peel(&slot.ty);
        let (kind, name) = match (self.survey.handle_in(slot), base) {
            (Some(key), _) => {
                let is_integer = matches!(base, Ty::Int { .. });
                (Kind::Handle { is_integer }, self.handle(key, slot)?)
            }
            (_, Ty::Void) => (Kind::Void, "void".into()),
            (_, Ty::Int { signed: None, .. }) if pointers.is_empty() => {
                (Kind::Integer, "i8".into())
            }
            (_, Ty::Int { signed: None, .. }) => (Kind::Char, base.to_string()),
            (_, Ty::Enum { .. }) => (Kind::OtherNumber, self.enumeration(base)),
            (
                _,
                Ty::Struct {
                    item: Some(item), ..
                },
            ) if item == "DLDevice" || item == "DLDataType" => (Kind::Struct, item.clone()),
            (_, Ty::Struct { written, item }) => match tensor_struct(base) {
                Some(_) if pointers.is_empty() => {
                    return Err(Refusal::of(slot, "a tensor's struct by value"));
                }
                Some(form) => (Kind::Tensor(form), item.as_ref().unwrap_or(written).clone()),
                None => (Kind::Struct, self.structure(written, slot)?),
            },
            (_, Ty::Function { .. }) if pointers.is_empty() => {
                (Kind::Callback, self.callback(slot)?)
            }
            (_, Ty::Int { .. }) if scalar_named(&base.to_string()).is_some() => {
                (Kind::Integer, base.to_string())
            }
            _ if scalar_named(&base.to_string()).is_some() => (Kind::OtherNumber, base.to_string()),
            (_, Ty::Other(_)) if pointers.is_empty() => {
                return Err(Refusal::of(slot, &format!("`{base}`")));
            }
            _ => return Err(Refusal::of(slot, &format!("`{}`", slot.ty))),
        };
        Ok(Spelled {
            kind,
            name,
            pointers,
        })
    }

    fn handle(&mut self, key: &str, slot: &Slot) -> Result<String, Refusal> {
        if let Some(known) = self.known(Table::Handle, key) {
            return Ok(known);
        }
        let (api, base) = (self.api(), Api::peel(&slot.ty).1);
        let names_it = |name: &&str| api.pointee(name) == Some(base) && CName::accepts(name);
        let Some(in_c) = slot
            .spelling
            .as_deref()
            .into_iter()
            .chain([key])
            .find(names_it)
        else {
            return Err(Refusal::of(
                slot,
                &format!("`{}`, under a name that no handle can have", slot.ty),
            ));
        };
        let mut rest = match base {
            Ty::Int { .. } => format!("integer = \"{base}\"\n"),
            _ => String::new(),
        };
        let releases = self.survey.releases_of(key);
        if self.release_by_convention(key, in_c).is_none() {
            rest += &format!("release = \"{OPEN}\"");
            if !releases.is_empty() {
                rest += &format!("  # {}?", joined(releases, " or "));
            }
            rest.push('\n');
        }
        let own_pointers = usize::from(!matches!(base, Ty::Int { .. }));
        let takes_address =
            |name: &&str| Api::peel(&api.functions[*name].parameters[0].ty).0.len() > own_pointers;
        if !releases.is_empty() && releases.iter().all(takes_address) {
            rest += "release_by_address = true\n";
        }
        let pointee = api.pointee(in_c).filter(|it| tensor_struct(it).is_none());
        self.unfinished
            .extend(pointee.map(|it| (self.entries.len(), it)));
        Ok(self.add_type((Table::Handle, key), in_c, Some(in_c), rest))
    }

    /// The function that the conventions name for a handle, if it looks as if it releases one.
    pub(super) fn release_by_convention(&self, key: &str, in_c: &str) -> Option<String> {
        let name = release_of(self.release_pattern.as_ref()?, in_c);
        self.survey
            .releases_of(key)
            .contains(&&*name)
            .then_some(name)
    }

    /// An enum that an entry cannot hold is spelled as its integer.
    fn enumeration(&mut self, ty: &Ty) -> String {
        let Ty::Enum {
            written,
            item,
            bytes,
            signed,
            ..
        } = ty
        else {
            return ty.to_string();
        };
        if let Some(known) = self.known(Table::Enum, written) {
            return known;
        }
        let mut values = self
            .api()
            .values
            .iter()
            .filter(|it| it.of.as_ref() == Some(ty));
        let fits = values.all(|it| i32::try_from(it.value).is_ok());
        let members = self.members(ty, &HashSet::new(), &mut Scope::default());
        if !fits
            || members.is_empty()
            || *bytes != Some(4)
            || item.is_some()
            || !CName::accepts(written)
        {
            let letter = if signed.unwrap_or(fits) { 'i' } else { 'u' };
            return format!("{letter}{}", 8 * bytes.unwrap_or(4));
        }
        self.add_type(
            (Table::Enum, written),
            written,
            Some(written),
            list("members", &members),
        )
    }

    /// One for each of the enum's values that is not `known`.
    pub(super) fn members(&self, ty: &Ty, known: &HashSet<i64>, scope: &mut Scope) -> Vec<Keys> {
        let mut seen = HashSet::new();
        let all = self
            .api()
            .values
            .iter()
            .filter(|it| it.of.as_ref() == Some(ty));
        let all =
            Vec::from_iter(all.filter(|it| CName::accepts(&it.name) && seen.insert(it.value)));
        let names = member_names(&Vec::from_iter(
            all.iter().map(|it| self.names.stem(&it.name)),
        ));
        let new = all
            .iter()
            .zip(names)
            .filter(|(it, _)| !known.contains(&it.value));
        let keys = new.map(|(member, name)| {
            let keys = Keys::default().text("name", &scope.claim(&name, "value"));
            keys.text("c_name", &member.name)
                .value("value", member.value)
        });
        keys.collect()
    }

    /// The enums with the library's prefix that no function uses, since a function may take them as `int`.
    pub(super) fn add_own_enums(&mut self) {
        let prefix = Names::prefix_of(self.file);
        let mut seen = HashSet::new();
        for ty in self.api().values.iter().filter_map(|it| it.of.as_ref()) {
            if matches!(ty, Ty::Enum { written, .. } if after_prefix(written, prefix).is_some() && seen.insert(written))
            {
                self.enumeration(ty);
            }
        }
    }
}

/// Refuses a slot that has another type on another target, as `long` has.
pub(super) fn check_targets<'s>(
    slot: &Slot,
    others: impl IntoIterator<Item = Option<&'s Slot>>,
) -> Result<(), Refusal> {
    let shown = |it: &Slot| it.ty.with_signature();
    match others
        .into_iter()
        .map(|it| it.map(shown))
        .find(|it| *it != Some(shown(slot)))
    {
        None => Ok(()),
        Some(other) => {
            let other = other.map_or("missing".into(), |it| format!("`{it}`"));
            let what = format!(
                "`{}` on one target and {other} on another; choose yours with --target",
                shown(slot)
            );
            Err(Refusal::of(slot, &what))
        }
    }
}
