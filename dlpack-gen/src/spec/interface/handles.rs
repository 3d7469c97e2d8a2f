//! A handle's class, and the properties for the fields of its struct.

use super::answers::{Answer, Owner};
use super::cells::FieldEntry;
use super::format::HandleTable;
use super::function::Call;
use super::passing::{Entry, Passing, refuse};
use super::signature::{Signature, argument};
use super::spelling::{Kind, scalar_named};
use super::value::{Typed, Types, optional_if_set, release_symbol};
use crate::base::document::Spanned;
use crate::base::error::Problem;
use crate::base::text::quoted;
use crate::model::Cased;
use crate::model::interface::{
    Access, CParameter, CType, Callable, CallableKind, Class, Direction, FieldAccess, Form, Hold,
    Holder, Ownership, Return, Role, Special, Value,
};
use crate::spec::prose::notes;

impl<'a> Types<'a> {
    /// With no functions yet.
    pub(super) fn class(&mut self, table: &HandleTable) -> Class {
        let name = &table.name.value.0;
        let release = table.release.as_ref().map(release_symbol).unwrap_or_else(|| {
            let help = "add `release` with the C name of the function that releases one, or \"nothing\"";
            Err(Problem::at(&table.name.place, format!("nothing says how `{name}` is released")).help(help))
        });
        let integer = table.integer.as_ref().and_then(|Spanned { value, place }| {
            let message = format!(
                "expected an integer such as `usize`, found {}",
                quoted(value)
            );
            let integer = scalar_named(value).filter(|it| it.is_integer());
            self.report(integer.ok_or_else(|| Problem::at(place, message)))
        });
        Class {
            name: name.clone(),
            cased: Cased::new(name),
            doc: notes(&table.doc).plain(),
            notes: notes(&table.doc),
            release: self.report(release).unwrap_or_default(),
            releases_by_address: super::format::is_set(&table.release_by_address),
            integer,
            is_ever_given: false,
            functions: Vec::new(),
        }
    }

    /// Each field's getter, and after it its setter. `symbol` makes a name that no function has.
    pub(super) fn properties(
        &mut self,
        handle: &'a HandleTable,
        mut symbol: impl FnMut(String) -> String,
    ) -> Option<Vec<Callable>> {
        if let (Some(integer), [_, ..]) = (&handle.integer, &handle.fields[..]) {
            return self.fail(Problem::at(
                &integer.place,
                "a handle that is an integer has no `fields`",
            ));
        }
        let are_settable = self.is_settable(handle.settable.as_ref(), &handle.name.value.0);
        let fields = self
            .fields(&handle.fields, true)
            .filter(|it| !it.is_empty())?;
        let cells: Vec<_> = fields
            .iter()
            .map(|it| self.layout_cell(it))
            .collect::<Option<_>>()?;
        let items = cells
            .iter()
            .map(|it| self.cells.get(*it).ty.clone())
            .collect();
        let members = self.cells.laid_out(cells);
        let form = Form::Tuple {
            items: members.clone(),
        };
        let cell = self.add_cell(
            &handle.name.place,
            (Value::Tuple { items }, form),
            members.clone(),
        )?;

        let mut properties = Vec::new();
        for (member, field) in fields.iter().enumerate() {
            let offset = members[member].offset;
            let mut call = |verb, returns| Call {
                symbol: symbol(format!(
                    "{}_{verb}_{}",
                    handle.name.value.0,
                    field.entry.table.name()
                )),
                returns,
                failure: None,
                field: Some(FieldAccess {
                    cell,
                    member,
                    offset,
                }),
            };
            properties.extend(self.getter(handle, field, call("get", Return::Field)));
            let Entry { table, ty, .. } = &field.entry;
            let is_pointer = !ty.pointers.is_empty() || matches!(ty.kind, Kind::Handle(_));
            let is_data = !is_pointer && !self.cells.has_pointers(field.cell);
            if self
                .is_settable(table.settable.as_ref(), table.name())
                .or(are_settable.filter(|_| is_data))
                == Some(true)
            {
                properties.extend(self.setter(handle, field, call("set", Return::Void)));
            }
        }
        Some(properties)
    }

    fn is_settable(&mut self, stated: Option<&Spanned<Answer>>, name: &str) -> Option<bool> {
        let Spanned { value, place } = stated?;
        if *value == Answer::Open {
            let help = "expected true if callers may change it, as they do parameters; false if it is the library's";
            self.problems.push(
                Problem::at(place, format!("`settable` of `{name}` is left open")).help(help),
            );
        }
        Some(*value == Answer::Yes)
    }

    /// What it reads stays the struct's, so a handle is borrowed and all else is copied.
    fn getter(
        &mut self,
        handle: &HandleTable,
        field: &FieldEntry<'a>,
        call: Call,
    ) -> Option<Callable> {
        let table = field.entry.table;
        let Typed { value, c } = self.field_type(field, Ownership::Lent, Direction::Out)?;
        let is_holder = matches!(c, CType::Handle { .. }) || self.cells.has_objects(field.cell);
        let mut signature = receiver(handle, Access::Read);
        signature.fields.push((Some(value), c));
        let hold = is_holder.then_some(Hold {
            held: 0,
            by: Holder::Field { index: 0 },
        });
        Some(self.accessor(table, signature, call, Special::Property, hold))
    }

    fn setter(
        &mut self,
        handle: &HandleTable,
        field: &FieldEntry<'a>,
        call: Call,
    ) -> Option<Callable> {
        let Entry { table, ty, .. } = &field.entry;
        let is_single = ty.length.is_none() && table.lengths().is_empty();
        let is_held = is_single && matches!(ty.kind, Kind::Char | Kind::Handle(_));
        if !is_held
            && self.cells.has_pointers(field.cell)
            && !matches!(ty.kind, Kind::Void if is_single)
        {
            return self.fail(refuse(
                table,
                "or has a tensor, an array or a string, so it cannot be set",
            ));
        }
        let owner = match (table.ownership.as_ref().map(|it| it.value), ty.kind) {
            _ if !is_held => Ownership::Lent,
            (Some(Owner::Lent), _) => Ownership::Lent,
            (Some(Owner::Given), Kind::Handle(_)) => Ownership::Given,
            _ => {
                let help = "expected \"lent\" if the library never releases what is put there, or for a \
                            handle \"given\" if it does";
                return self
                    .fail(refuse(table, "settable, so it needs its `ownership`").help(help));
            }
        };
        let Typed { value, c } = self.field_type(field, owner, Direction::In)?;
        let mut signature = receiver(handle, Access::Write);
        signature.arguments.push(argument("value", value));
        signature.parameters.push(CParameter {
            role: Role::Argument { index: 1 },
            ty: c,
        });
        let hold = is_held.then_some(Hold {
            held: 1,
            by: Holder::Argument { index: 0 },
        });
        Some(self.accessor(table, signature, call, Special::Setter, hold))
    }

    fn accessor(
        &mut self,
        table: &super::format::ValueTable,
        signature: Signature<'a>,
        call: Call,
        special: Special,
        hold: Option<Hold>,
    ) -> Callable {
        let mut callable = self.callable(table.name(), &table.doc, signature, call);
        callable
            .c
            .plain
            .iter_mut()
            .for_each(|it| it.holds.extend(hold));
        Callable {
            kind: CallableKind::Method,
            special: Some(special),
            ..callable
        }
    }

    fn field_type(
        &mut self,
        field: &FieldEntry<'a>,
        owner: Ownership,
        direction: Direction,
    ) -> Option<Typed> {
        let FieldEntry { entry, cell } = field;
        let mut found = self.cells.get(*cell);
        if let Form::Optional { of, .. } = found.form {
            found = self.cells.get(of);
        }
        let (mut value, form) = (found.ty.clone(), found.form.clone());
        let c = match form {
            Form::Number { name } => CType::Scalar { name },
            Form::Enum { name } => CType::Enum { name },
            Form::CString => CType::Text {
                owned: false,
                release: None,
            },
            Form::PlainTensor(tensor) => CType::PlainTensor(tensor),
            Form::Address => {
                return Some(Typed {
                    value,
                    c: CType::Address,
                });
            }
            Form::Object { class: name, .. } => {
                let is_result = direction == Direction::Out;
                let (table, ty, passing) = (entry.table, entry.ty.clone(), Passing::Value);
                let access = self.access_to_handle(
                    &Entry {
                        table,
                        ty,
                        passing,
                        is_result,
                    },
                    owner,
                );
                value = Value::Handle {
                    name: name.clone(),
                    access,
                };
                let release = is_result.then(String::new);
                CType::Handle {
                    name,
                    mutable: true,
                    ownership: owner,
                    release,
                }
            }
            _ => {
                self.mark(entry.table, *cell, direction)?;
                CType::Inline {
                    cell: *cell,
                    release: None,
                }
            }
        };
        let value = optional_if_set(entry.table, value);
        Some(Typed { value, c })
    }
}

/// A signature with only `self`.
fn receiver<'a>(handle: &HandleTable, access: Access) -> Signature<'a> {
    let name = handle.name.value.0.clone();
    let ty = CType::Handle {
        name: name.clone(),
        mutable: access == Access::Write,
        ownership: Ownership::Lent,
        release: None,
    };
    Signature {
        arguments: vec![argument("self", Value::Handle { name, access })],
        parameters: vec![CParameter {
            role: Role::Argument { index: 0 },
            ty,
        }],
        ..Signature::default()
    }
}
