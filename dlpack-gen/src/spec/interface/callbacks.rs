//! Functions that callers pass to the library.

use super::answers::{Count, NOTHING, OPEN};
use super::format::{CallbackTable, ValueTable};
use super::keys::{check_entry, check_parameter_count};
use super::passing::{Entry, Passing, refuse};
use super::scope::Scope;
use super::spelling::Kind;
use super::value::Types;
use crate::base::error::Problem;
use crate::base::text::quoted;
use crate::model::interface::{
    CType, CallbackParameter, CallbackSignature, Direction, Form, Ownership, Scalar, Value,
};

impl<'a> Types<'a> {
    pub(super) fn callback_argument(&mut self, entry: &Entry<'a>) -> Option<(Value, CType)> {
        let Entry { table, ty, .. } = entry;
        let stated = table.kept_by.as_ref();
        if stated.is_none_or(|it| it.value != NOTHING) {
            let message = match stated.filter(|it| it.value != OPEN) {
                Some(_) => "a callback lasts only for the call, so nothing can keep it".into(),
                None => format!("`kept_by` of `{}` is left open", table.name()),
            };
            let help = "expected \"nothing\" if the library calls it only during this call; if it calls \
                        it later, make this a raw `*mut void`";
            let place = stated.map_or(&table.ty.place, |it| &it.place);
            return self.fail(Problem::at(place, message).help(help));
        }
        let (cell, signature) = self.callbacks.get(ty.name)?.clone();
        self.mark(table, cell, Direction::In)?;
        let signature = Some(signature);
        Some((
            self.cells.get(cell).ty.clone(),
            CType::Callback { cell, signature },
        ))
    }

    pub(super) fn add_callback(&mut self, table: &'a CallbackTable) -> Option<()> {
        let place = &table.name.place;
        self.report(check_parameter_count(table.parameters.len(), place))?;
        let mut scope = Scope::default();
        let entries = (table.parameters.iter()).map(|it| self.callback_entry(it, &mut scope));
        let entries: Vec<_> = Vec::from_iter(entries).into_iter().collect::<Option<_>>()?;
        let (cells, parameters) = self.callback_parameters(table, &entries)?;
        let (result, on_error) = match &table.returns {
            Some(returns) => self
                .callback_result(table, returns)
                .map(|it| (Some(it.0), it.1))?,
            None => (None, 0),
        };
        let type_of = |cell: &usize| self.cells.get(*cell).ty.clone();
        let ty = Value::Callback {
            parameters: cells.iter().map(type_of).collect(),
            returns: result.as_ref().map(type_of).map(Box::new),
        };
        let form = Form::Callback {
            parameters: self.cells.laid_out(cells),
            result,
        };
        let cell = self.add_cell(place, (ty, form), Vec::new())?;
        let signature = CallbackSignature {
            parameters,
            on_error,
        };
        self.callbacks
            .insert(&table.name.value.0, (cell, signature));
        Some(())
    }

    fn callback_entry(&mut self, table: &'a ValueTable, scope: &mut Scope) -> Option<Entry<'a>> {
        let Some(name) = &table.name else {
            return self.fail(Problem::at(&table.ty.place, "this parameter has no `name`"));
        };
        scope.claim(name, self.problems);
        let ty = self.spelled(table)?;
        let entry = self.report(Entry::result(table, ty))?;
        check_entry(&entry, self.problems);
        if table.ownership.is_some() || table.release.is_some() {
            return self.fail(refuse(
                table,
                "lent to a callback, so it has no `ownership` or `release`",
            ));
        }
        if table.optional.is_some() && entry.passing != Passing::Value {
            let help = "write `*mut void` for a struct that may be null";
            return self
                .fail(refuse(table, "copied for a callback, so it is not `optional`").help(help));
        }
        Some(entry)
    }

    /// The cells that callers get, and how each C parameter makes them up.
    fn callback_parameters(
        &mut self,
        table: &CallbackTable,
        entries: &[Entry<'a>],
    ) -> Option<(Vec<usize>, Vec<CallbackParameter>)> {
        let position = |name: &str| entries.iter().position(|it| it.table.name() == name);
        let mut roles = vec![None; entries.len()];
        if let Some(context) = &table.context {
            let found = position(&context.value.0).filter(|it| is_context(&entries[*it]));
            let Some(at) = found else {
                let message = format!(
                    "expected a parameter that is a `*mut void`, found `{}`",
                    context.value.0
                );
                return self.fail(Problem::at(&context.place, message));
            };
            roles[at] = Some(CallbackParameter::Context);
        }
        let is_length = |entry: &Entry<'_>| {
            let is_named = entries
                .iter()
                .any(|it| it.table.names_length(entry.table.name()));
            is_named && entry.table.lengths().is_empty()
        };
        let mut cells = Vec::new();
        for (at, entry) in entries.iter().enumerate() {
            if roles[at] == Some(CallbackParameter::Context) || is_length(entry) {
                continue;
            }
            let member = cells.len();
            let (cell, role) = match (entry.passing, entry.table.lengths()) {
                (Passing::Value, _) => {
                    (self.lent_cell(entry)?, CallbackParameter::Value { member })
                }
                (Passing::Pointer, _) => (
                    self.lent_cell(entry)?,
                    CallbackParameter::Pointer { member },
                ),
                (_, lengths) => {
                    let length = match lengths {
                        [Count::Named(name)] => position(name).filter(|it| roles[*it].is_none()),
                        _ => None,
                    };
                    let ty = length.and_then(|it| {
                        entries[it]
                            .ty
                            .integer()
                            .filter(|_| entries[it].ty.pointers.is_empty())
                    });
                    let Some((length, ty)) = length.zip(ty) else {
                        let what = "an array for a callback, so its length is one integer parameter of its own";
                        return self.fail(refuse(entry.table, what));
                    };
                    roles[length] = Some(CallbackParameter::Length { member, ty });
                    (self.slice_cell(entry)?, CallbackParameter::Items { member })
                }
            };
            if self.cells.has_objects(cell) {
                let help = "it could outlive the callback; write `*mut void` for it";
                return self.fail(
                    refuse(entry.table, "or has a handle, which a callback cannot take").help(help),
                );
            }
            cells.push(cell);
            roles[at] = Some(role);
        }
        Some((cells, roles.into_iter().collect::<Option<_>>()?))
    }

    /// Its cell, and what stands for it after an exception.
    fn callback_result(
        &mut self,
        table: &CallbackTable,
        returns: &'a ValueTable,
    ) -> Option<(usize, i64)> {
        let ty = self.spelled(returns)?;
        let range = match (ty.kind, ty.depth(), ty.length) {
            (Kind::Scalar(name), 0, None) => range_of(name),
            (Kind::Enum(_), 0, None) => range_of(Scalar::I32),
            (Kind::Void, 0, None) => 0..=0,
            _ => {
                return self.fail(refuse(
                    returns,
                    "no number, enum or `*mut void`, as a callback's result is",
                ));
            }
        };
        let place = table
            .on_error
            .as_ref()
            .map_or(&table.name.place, |it| &it.place);
        let Some(on_error) = table.on_error.as_ref().and_then(|it| it.value.0) else {
            let message = format!("`on_error` of `{}` is left open", table.name.value.0);
            let help = "expected the result that tells the library to stop, for when the caller's function throws";
            return self.fail(Problem::at(place, message).help(help));
        };
        if !range.contains(&on_error) {
            let message = format!(
                "expected a value of {}, found {on_error}",
                quoted(&returns.ty.value)
            );
            return self.fail(Problem::at(place, message));
        }
        let (passing, is_result) = (Passing::Value, false);
        let entry = Entry {
            table: returns,
            ty,
            passing,
            is_result,
        };
        check_entry(&entry, self.problems);
        Some((self.item_cell(&entry, Ownership::Lent)?, on_error))
    }
}

pub(super) fn is_context(entry: &Entry<'_>) -> bool {
    matches!((entry.ty.kind, entry.passing), (Kind::Void, Passing::Value)) && !entry.table.is_out()
}

/// What a number holds on every target.
fn range_of(scalar: Scalar) -> std::ops::RangeInclusive<i64> {
    let unused_bits = 64 - 8 * scalar.fixed_size().unwrap_or(4);
    match scalar {
        Scalar::Bool => 0..=1,
        _ if scalar.is_signed_integer() || !scalar.is_integer() => {
            i64::MIN >> unused_bits..=i64::MAX >> unused_bits
        }
        _ => 0..=i64::try_from(u64::MAX >> unused_bits).unwrap_or(i64::MAX),
    }
}
