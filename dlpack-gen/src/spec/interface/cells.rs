//! The cells of structs, of their fields, and of the items in arrays.

use dlpack_convention::{MOST_ARRAY_ITEMS, MOST_NESTING};

use super::answers::Count;
use super::format::{StructTable, ValueTable, is_set};
use super::keys::check_field;
use super::passing::{Entry, Passing, check_answered, refuse};
use super::scope::Scope;
use super::spelling::{Kind, Spelled, scalar_named};
use super::value::Types;
use crate::base::error::Problem;
use crate::base::source::Place;
use crate::model::Cased;
use crate::model::interface::{
    Direction, Field, Form, Literal, Member, Ownership, Record, Scalar, Value,
};
use crate::spec::prose::notes;

/// A field, with the one after it if that is its length.
pub(super) struct FieldEntry<'a> {
    pub(super) entry: Entry<'a>,
    pub(super) cell: usize,
}

impl<'a> Types<'a> {
    pub(super) fn add_cell(
        &mut self,
        place: &Place,
        (ty, form): (Value, Form),
        members: Vec<Member>,
    ) -> Option<usize> {
        let layout = self.own_layout(&form);
        let added = self.cells.add_form(ty, form, members, layout);
        self.report(added.map_err(|kind| Problem::at(place, format!("this is {kind}"))))
    }

    pub(super) fn mark(
        &mut self,
        table: &ValueTable,
        cell: usize,
        direction: Direction,
    ) -> Option<()> {
        let marked = self.cells.mark(cell, direction);
        self.report(marked.map_err(|kind| refuse(table, kind)))
    }

    /// The size and the alignment, where the spec or the file decides them.
    fn own_layout(&self, form: &Form) -> Option<(u64, u64)> {
        let of_struct = |name: &str| {
            let found = self.model.structs.iter().find(|it| it.name == name);
            let layout = found.map(|it| it.layout(&self.model.targets[0]));
            Some(layout.map_or((0, 1), |it| (it.size, it.align)))
        };
        match form {
            Form::Device => of_struct("DLDevice"),
            Form::DataType => of_struct("DLDataType"),
            Form::Object { class, .. } => {
                let Kind::Handle(handle) = self.names.kind(class)? else {
                    return None;
                };
                let size = scalar_named(&handle.integer.as_ref()?.value)?.fixed_size()?;
                Some((size, size))
            }
            _ => None,
        }
    }

    /// One value of the entry's kind, whatever its pointers are. `owner` is that of a handle.
    pub(super) fn item_cell(&mut self, entry: &Entry<'a>, owner: Ownership) -> Option<usize> {
        let name = entry.ty.name.to_owned();
        let cell = match entry.ty.kind {
            Kind::Scalar(name) => (Value::Scalar { name }, Form::Number { name }),
            Kind::Enum(_) => (Value::Enum { name: name.clone() }, Form::Enum { name }),
            Kind::Char => (Value::Text, Form::CString),
            Kind::Void => (Value::Address, Form::Address),
            Kind::Device => (Value::Device, Form::Device),
            Kind::DataType => (Value::DataType, Form::DataType),
            Kind::Struct(table) => return self.record(table).map(|it| it.cell),
            Kind::Handle(_) => {
                let (class, access) = (name.clone(), self.access_to_handle(entry, owner));
                (
                    Value::Handle { name, access },
                    Form::Object { class, access },
                )
            }
            Kind::Tensor(form) => {
                let tensor = self.contract(entry.table, (form, Ownership::Lent), entry.is_result);
                let shown = Value::Tensor(tensor.shown(entry.is_result));
                (shown, Form::PlainTensor(tensor.into()))
            }
            Kind::Callback(_) => {
                let help = "for a raw pointer to a function, write `*mut void`";
                return self.fail(refuse(entry.table, "a callback inside another type").help(help));
            }
        };
        self.add_cell(&entry.table.ty.place, cell, Vec::new())
    }

    /// As [`item_cell`](Self::item_cell), but with `optional`. A raw pointer may be null as it is.
    pub(super) fn lent_cell(&mut self, entry: &Entry<'a>) -> Option<usize> {
        let of = self.item_cell(entry, Ownership::Lent)?;
        let kind = entry.ty.kind;
        if !is_set(&entry.table.optional) || !kind.is_pointer() || matches!(kind, Kind::Void) {
            return Some(of);
        }
        let ty = Value::Optional {
            of: self.cells.get(of).ty.clone().into(),
        };
        let form = Form::Optional {
            of,
            is_boxed: false,
        };
        self.add_cell(&entry.table.ty.place, (ty, form), Vec::new())
    }

    pub(super) fn list_cell(&mut self, entry: &Entry<'a>, owner: Ownership) -> Option<usize> {
        let of = self.item_cell(entry, owner)?;
        let ty = Value::List {
            of: self.cells.get(of).ty.clone().into(),
        };
        self.add_cell(&entry.table.ty.place, (ty, Form::List { of }), Vec::new())
    }

    /// A pointer with its length, as one cell: text, a blob or a list.
    pub(super) fn slice_cell(&mut self, entry: &Entry<'a>) -> Option<usize> {
        let cell = match entry.ty.kind {
            Kind::Char if entry.is_buffer() => (Value::Text, Form::Text),
            Kind::Void if entry.is_buffer() => (Value::Blob, Form::Blob),
            Kind::Scalar(Scalar::U8) => (Value::Blob, Form::Blob),
            _ => return self.list_cell(entry, Ownership::Lent),
        };
        self.add_cell(&entry.table.ty.place, cell, Vec::new())
    }

    pub(super) fn record(&mut self, table: &'a StructTable) -> Option<&Record> {
        let (name, place) = (&*table.name.value.0, &table.name.place);
        if !self.records.contains_key(name) {
            if self.open_structs.contains(&name) || self.open_structs.len() > MOST_NESTING {
                let message = format!(
                    "`{name}` is inside itself, or inside more than {MOST_NESTING} structs"
                );
                self.records.insert(name, None);
                return self.fail(
                    Problem::at(place, message).help("write `*mut void` for such a pointer"),
                );
            }
            self.open_structs.push(name);
            let record = self.new_record(table);
            self.open_structs.pop();
            self.records.insert(name, record);
        }
        self.records[name].as_ref()
    }

    fn new_record(&mut self, table: &'a StructTable) -> Option<Record> {
        let (name, place) = (&table.name.value.0, &table.name.place);
        if table.fields.is_empty() {
            return self.fail(Problem::at(
                place,
                "expected a struct with `fields`, found none",
            ));
        }
        let entries = self.fields(&table.fields, false)?;
        let members = self
            .cells
            .laid_out(entries.iter().map(|it| it.cell).collect());
        let field = |(FieldEntry { entry, cell }, member): (&FieldEntry<'_>, &Member)| {
            let ty = self.cells.get(*cell).ty.clone();
            Field {
                name: entry.table.name().into(),
                cased: Cased::new(entry.table.name()),
                doc: notes(&entry.table.doc).plain(),
                notes: notes(&entry.table.doc),
                default: matches!(ty, Value::Optional { .. }).then_some(Literal::None),
                ty,
                member: *member,
            }
        };
        let fields = entries.iter().zip(&members).map(field).collect();
        let cell = (
            Value::Record { name: name.clone() },
            Form::Record { name: name.clone() },
        );
        Some(Record {
            name: name.clone(),
            cased: Cased::new(name),
            doc: notes(&table.doc).plain(),
            notes: notes(&table.doc),
            fields,
            cell: self.add_cell(place, cell, members)?,
        })
    }

    pub(super) fn fields(
        &mut self,
        tables: &'a [ValueTable],
        is_in_handle: bool,
    ) -> Option<Vec<FieldEntry<'a>>> {
        let (mut scope, mut entries) = (Scope::default(), Vec::new());
        let mut rest = tables.iter();
        while let Some(table) = rest.next() {
            match &table.name {
                Some(name) => drop(scope.claim(name, self.problems)),
                None => self
                    .problems
                    .push(Problem::at(&table.ty.place, "this field has no `name`")),
            }
            let length = (!table.lengths().is_empty()).then(|| rest.next());
            let entry = self.field(table, length.flatten(), is_in_handle);
            entries.push(entry.filter(|_| table.name.is_some()));
        }
        entries.into_iter().collect()
    }

    fn field(
        &mut self,
        table: &'a ValueTable,
        length: Option<&ValueTable>,
        is_in_handle: bool,
    ) -> Option<FieldEntry<'a>> {
        self.report(check_answered(table))?;
        let ty = self.spelled(table)?;
        check_field(table, ty.kind, is_in_handle, self.problems);
        // Callers never put a tensor into a handle, so it has a result's keys there.
        let (passing, is_result) = (Passing::Value, is_in_handle);
        let entry = Entry {
            table,
            ty,
            passing,
            is_result,
        };
        let depth = entry.ty.depth() + isize::from(entry.is_buffer());
        let cell = match (entry.ty.length, table.lengths(), depth) {
            (Some(count), [], _) => self.array_cell(&entry, count)?,
            (None, [], 0) => self.lent_cell(&entry)?,
            (None, [Count::Named(name)], 1) if length.is_some_and(|it| is_length(it, name)) => {
                self.slice_cell(&entry)?
            }
            _ => {
                let help = "a pointer to an array needs `array` with the name of the next field, which \
                            is a `usize`; write any other pointer as `*mut void`";
                return self.fail(refuse(table, "no field that an interface can hold").help(help));
            }
        };
        Some(FieldEntry { entry, cell })
    }

    fn array_cell(&mut self, entry: &Entry<'a>, length: u64) -> Option<usize> {
        let Spelled { kind, pointers, .. } = &entry.ty;
        let cell = match kind {
            Kind::Char if pointers.is_empty() => (Value::Text, Form::Chars { length }),
            Kind::Scalar(name) if pointers.is_empty() && length <= MOST_ARRAY_ITEMS as u64 => {
                let of = self.item_cell(entry, Ownership::Lent)?;
                let item = Value::Scalar { name: *name }.into();
                (
                    Value::Array { of: item, length },
                    Form::Array { of, length },
                )
            }
            _ => {
                let what =
                    format!("no array of characters, or of up to {MOST_ARRAY_ITEMS} numbers");
                return self.fail(refuse(entry.table, &what));
            }
        };
        self.add_cell(&entry.table.ty.place, cell, Vec::new())
    }

    /// A field's cell in the layout of a handle's struct, where nothing is converted.
    pub(super) fn layout_cell(
        &mut self,
        FieldEntry { entry, cell }: &FieldEntry<'a>,
    ) -> Option<usize> {
        match self.cells.get(*cell).form {
            Form::CString | Form::PlainTensor(_) | Form::Optional { .. } => {}
            Form::Object { .. } if entry.ty.kind.is_pointer() => {}
            _ => return Some(*cell),
        }
        self.add_cell(
            &entry.table.ty.place,
            (Value::Address, Form::Address),
            Vec::new(),
        )
    }
}

fn is_length(field: &ValueTable, name: &str) -> bool {
    field.name() == name && field.ty.value.trim() == "usize"
}
