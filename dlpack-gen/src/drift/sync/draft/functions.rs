//! Drafts a function's entry.

use heck::ToSnakeCase;

use super::Refusal;
use super::callbacks::user_data_in;
use super::keys::{Keys, list};
use super::names::{Scope, after_prefix, has_word, without_suffix};
use super::questions::Value;
use super::survey::{key_of, may_release};
use super::types::{Drafter, Entry, Kind, Spelled, Table, check_targets};
use crate::base::limits::PARAMETERS;
use crate::base::text::joined;
use crate::drift::observed::{Api, Prototype, Slot, Ty};
use crate::spec::interface::answers::{CName, OPEN, Symbol};
use crate::spec::interface::conventions::Group;
use crate::spec::interface::format::c_name;

const CONSTRUCTING: &str = "alloc create new open";

/// A function's values, before it has a name.
pub(super) struct Signature {
    pub(super) parameters: Vec<Keys>,
    pub(super) returns: Option<Keys>,
    /// Whether the result may be a status that the conventions do not cover.
    pub(super) asks_fails: bool,
    /// The type of the result, if that may be a status.
    pub(super) status: Option<String>,
    /// The tables of conventions that could answer its questions, with each such key.
    pub(super) groups: Vec<(Group, &'static str)>,
    /// The class that it belongs to, and its name there.
    member: Option<(String, String)>,
}

/// A parameter or a result, with the extents that the header declares for it as an array.
struct Typed {
    spelled: Spelled,
    extents: Vec<u64>,
}

impl<'a> Drafter<'a> {
    pub(super) fn add_function(&mut self, in_c: &str) -> Result<(), Refusal> {
        let signature = self.attempt(|drafter| drafter.signature(in_c))?;
        self.finish_handles();
        let (class, wanted) = match signature.member {
            Some((class, name)) => (Some(class), name),
            None => (None, self.names.stem(in_c).to_snake_case()),
        };
        let scope = self.names.functions.entry(class.clone()).or_default();
        let is_stray = wanted == "new" && (class.is_none() || scope.has("new"));
        let name = match is_stray {
            true => (self.names.functions.entry(None).or_default())
                .claim(&in_c.to_snake_case(), "function"),
            false => scope.claim(&wanted, "function"),
        };
        let mut rest = list("parameters", &signature.parameters);
        rest.extend(signature.returns.map(|it| format!("returns = {it}\n")));
        rest.extend(
            signature
                .asks_fails
                .then(|| format!("fails = \"{OPEN}\"\n")),
        );
        let (table, key, in_c) = (Table::Function, in_c.into(), Some(in_c.into()));
        self.entries.push(Entry {
            table,
            key,
            name,
            in_c,
            rest,
        });
        Ok(())
    }

    /// Whether it is some `release`, or may become one. Then it gets no entry, but its handle does.
    pub(super) fn keeps_for_release(&mut self, name: &str) -> bool {
        if self.file.releases().any(|it| it == name) {
            return true;
        }
        let ([only], true) = (
            &self.api().functions[name].parameters[..],
            may_release(name),
        ) else {
            return false;
        };
        let Ok(spelled) = self.attempt(|drafter| drafter.spell(only)) else {
            return false;
        };
        let Some(key) = key_of(only).filter(|_| matches!(spelled.kind, Kind::Handle { .. })) else {
            return spelled.pointers.len() == 1 && !matches!(spelled.kind, Kind::Tensor(_));
        };
        let declared = self
            .file
            .handles
            .iter()
            .find(|it| it.name.value.0 == spelled.name);
        match declared.and_then(|it| it.release.as_ref()) {
            Some(stated) if stated.value != Symbol::Open => false,
            _ => {
                let in_c = self.c_name_of_handle(&spelled.name);
                self.release_by_convention(key, &in_c)
                    .is_none_or(|it| it == name)
            }
        }
    }

    fn c_name_of_handle(&self, name: &str) -> String {
        let declared = self.file.handles.iter().find(|it| it.name.value.0 == name);
        let drafted = || {
            self.entries
                .iter()
                .find(|it| it.table == Table::Handle && it.name == name)?
                .in_c
                .clone()
        };
        let declared = declared.map(|it| c_name(&it.name, it.c_name.as_ref()).value);
        declared.or_else(drafted).unwrap_or_default()
    }

    pub(super) fn signature(&mut self, in_c: &str) -> Result<Signature, Refusal> {
        let found = self.prototype(in_c)?;
        let mut all = Vec::new();
        for slot in &found.parameters {
            all.push(self.typed(slot, false)?);
        }
        if found.returns.ty != Ty::Void {
            all.push(self.typed(&result_of(found), true)?);
        }
        let count = found.parameters.len();
        let member = self.member(in_c, &all, count);
        let is_method = member.as_ref().is_some_and(|it| it.1 != "new");
        let names = parameter_names(found, is_method);
        let context = user_data_of(found);
        let values = all.iter().enumerate().map(|(at, it)| Value {
            ty: &it.spelled,
            is_result: at == count,
        });
        let values = Vec::from_iter(values);

        let (mut tables, mut groups) = (Vec::new(), Vec::new());
        for (at, (value, typed)) in values.iter().zip(&all).enumerate() {
            let others = Vec::from_iter(values[..at].iter().chain(&values[at + 1..]));
            let mut keys = names
                .get(at)
                .map_or(Keys::default(), |it| Keys::default().text("name", it));
            keys = keys.text("type", &typed.spelled.text());
            let mut questions = value.questions(&others);
            match (context, typed.extents.first()) {
                (Some((callback, data)), _) if at == callback => {
                    keys = keys.text("context", &names[data])
                }
                (Some((_, data)), _) if at == data => questions.clear(),
                (_, Some(1..)) => {
                    keys = keys.value("array", extents(&typed.extents));
                    questions.retain(|it| *it != "array");
                }
                _ => {}
            }
            // A function that may release its argument is asked, whatever the others do.
            let group = value
                .group(&others)
                .filter(|_| !may_release(in_c) && typed.extents.is_empty());
            groups.extend(
                group
                    .into_iter()
                    .flat_map(|it| questions.iter().map(move |key| (it, *key))),
            );
            let defaults = group
                .zip(self.file.conventions.as_ref())
                .and_then(|(group, it)| it.defaults(group));
            let (settled, open): (_, Vec<_>) = questions
                .into_iter()
                .partition(|key| defaults.is_some_and(|it| it.has(key)));
            keys.settled = settled;
            tables.push(keys.open(open));
        }

        let result = all
            .get(count)
            .map(|it| &it.spelled)
            .filter(|it| it.pointers.is_empty());
        let may_fail = |it: &&Spelled| {
            it.kind != Kind::Struct && !matches!(found.returns.ty, Ty::Float { .. })
        };
        let status = result.filter(may_fail).map(Spelled::text);
        let usual = self.file.conventions.iter().filter(|it| it.fails.is_some());
        let is_usual = usual
            .flat_map(|it| &it.status)
            .any(|it| Some(&it.value) == status.as_ref());
        Ok(Signature {
            returns: tables.split_off(count).pop(),
            parameters: tables,
            asks_fails: status.is_some() && !is_usual,
            status,
            groups,
            member,
        })
    }

    fn prototype(&self, in_c: &str) -> Result<&'a Prototype, Refusal> {
        let all: Option<Vec<_>> = self.apis.iter().map(|it| it.functions.get(in_c)).collect();
        let Some(all @ [found, ..]) = all.as_deref().filter(|_| CName::accepts(in_c)) else {
            let reason =
                "the header has no such function; it must be there on every target, and not be \
                          `static` or a macro"
                    .into();
            return Err(Refusal {
                place: None,
                reason,
            });
        };
        let refuse = |reason| Refusal {
            place: Some(found.returns.place.clone()),
            reason,
        };
        if let Some(oddity) = all.iter().find_map(|it| it.oddity.as_ref()) {
            return Err(refuse(format!("it is {oddity}")));
        }
        let is_va_list = |it: &Slot| it.spelling.iter().any(|name| name.contains("va_list"));
        if found.parameters.iter().any(is_va_list) {
            return Err(refuse("it is variadic, through a `va_list`".into()));
        }
        if found.parameters.len() > PARAMETERS {
            return Err(refuse(format!(
                "it has more than the limit of {PARAMETERS} parameters"
            )));
        }
        for (at, slot) in found.parameters.iter().enumerate() {
            check_targets(slot, all.iter().map(|it| it.parameters.get(at)))?;
        }
        check_targets(&result_of(found), all.iter().map(|it| Some(&it.returns)))?;
        Ok(found)
    }

    fn typed(&mut self, slot: &Slot, is_result: bool) -> Result<Typed, Refusal> {
        let (mut inner, mut extents) = (slot.clone(), Vec::new());
        while let Ty::Pointer { to, .. } = &mut inner.ty
            && let Ty::Array { of, length } = &**to
        {
            extents.push(*length);
            *to = of.clone();
        }
        let is_function = matches!(Api::peel(&inner.ty).1, Ty::Function { .. });
        let spelled = match &inner.ty {
            Ty::Function { .. } if is_result => Spelled::raw_pointer(),
            Ty::Pointer { to, mutable } if is_function && matches!(**to, Ty::Function { .. }) => {
                Spelled {
                    pointers: vec![*mutable != Some(false), true],
                    ..Spelled::raw_pointer()
                }
            }
            _ => self.spell(&inner)?,
        };
        let deepest = if spelled.is_mutable() && !is_result {
            2
        } else {
            1
        };
        let has_whole_tensors =
            !extents.is_empty() && matches!(spelled.kind, Kind::Tensor(_)) && spelled.depth() == 0;
        if spelled.depth() > deepest || has_whole_tensors {
            return Err(Refusal::of(slot, &format!("the array `{}`", slot.ty)));
        }
        Ok(Typed { spelled, extents })
    }

    /// A function that is named after a handle is its method if it takes that first, and its
    /// constructor if it only makes one.
    fn member(
        &self,
        in_c: &str,
        all: &[Typed],
        parameter_count: usize,
    ) -> Option<(String, String)> {
        let rest_after = |ty: &Spelled| {
            let class = self.c_name_of_handle(&ty.name);
            let stem = without_suffix(&class);
            let rest = if in_c == stem {
                Some("new")
            } else {
                // A handle may lack the functions' prefix, as `ModelHandle` does beside `MLModelFit`.
                after_prefix(in_c, stem).or_else(|| after_prefix(self.names.stem(in_c), stem))
            };
            rest.filter(|_| matches!(ty.kind, Kind::Handle { .. }))
                .map(str::to_snake_case)
        };
        let all = Vec::from_iter(all.iter().map(|it| &it.spelled));
        let first = all
            .first()
            .filter(|it| parameter_count > 0 && it.depth() == 0);
        if let Some((ty, name)) = first.and_then(|it| Some((it, rest_after(it)?))) {
            return (name != "new").then(|| (ty.name.clone(), name));
        }
        let is_made = |(at, ty): &(usize, &&Spelled)| match *at == parameter_count {
            true => matches!(ty.kind, Kind::Handle { .. }),
            false => ty.is_mutable() && ty.depth() > 0,
        };
        let [(_, made)] = Vec::from_iter(all.iter().enumerate().filter(is_made))[..] else {
            return None;
        };
        let name = rest_after(made).filter(|it| !it.contains('_') && has_word(it, CONSTRUCTING));
        name.map(|_| (made.name.clone(), "new".into()))
    }
}

fn result_of(function: &Prototype) -> Slot {
    Slot {
        name: "return".into(),
        ..function.returns.clone()
    }
}

fn parameter_names(function: &Prototype, is_method: bool) -> Vec<String> {
    let mut scope = Scope::default();
    let receiver = scope.claim("self", "");
    let name = |(at, slot): (usize, &Slot)| match at {
        0 if is_method => receiver.clone(),
        _ => scope.claim(&slot.name.to_snake_case(), "argument"),
    };
    function.parameters.iter().enumerate().map(name).collect()
}

/// The positions of a callback and its user data: the only `void *` of both the function and the callback.
fn user_data_of(function: &Prototype) -> Option<(usize, usize)> {
    let takes_data = |slot: &Slot| match &slot.ty {
        Ty::Function {
            signature: Some(it),
            ..
        } => user_data_in(it.parameters.iter().map(|it| &it.1)).is_some(),
        _ => false,
    };
    let bare = function.parameters.iter().map(|it| {
        if it.spelling.is_none() {
            &it.ty
        } else {
            &Ty::Unknown
        }
    });
    function
        .parameters
        .iter()
        .position(takes_data)
        .zip(user_data_in(bare))
}

fn extents(extents: &[u64]) -> String {
    match extents {
        [only] => only.to_string(),
        several => format!("[{}]", joined(several, ", ")),
    }
}
