//! Compares the fields and the layouts of an interface file's structs with the header's.

use super::Comparison;
use crate::base::document::Spanned;
use crate::drift::observed::{Aggregate, Ty};
use crate::drift::report::{Finding, Rule};
use crate::model::Layout;
use crate::model::interface::Scalar;
use crate::spec::interface::format::{StructTable, ValueTable, c_name};
use crate::spec::interface::spelling::{Kind, scalar_named};

impl Comparison<'_> {
    pub(super) fn structure(&mut self, table: &StructTable) {
        let name = c_name(&table.name, table.c_name.as_ref());
        match self.api.types.get(&name.value) {
            Some(ty) => self.fields(&name, &table.fields, ty, true),
            None => self.missing("type", &name),
        }
    }

    /// Unless they are to be `all` of its fields, the struct may have more after them.
    pub(super) fn fields(
        &mut self,
        name: &Spanned<String>,
        ours: &[ValueTable],
        ty: &Ty,
        all: bool,
    ) {
        let Some(theirs) = self.api.aggregate(ty) else {
            return self.missing("definition of the struct", name);
        };
        let before = self.findings.len();
        self.field_names(&name.value, ours, theirs, all);
        if self.findings.len() > before {
            return;
        }
        for (table, (slot, _)) in ours.iter().zip(&theirs.fields) {
            if !self.agrees(table, &slot.ty) {
                let sides = (table.ty.value.clone(), slot.ty.with_signature());
                self.differs(
                    Rule::FieldType,
                    slot,
                    &format!("{}.{}", name.value, slot.name),
                    sides,
                );
            }
        }
        if self.findings.len() == before {
            self.offsets(&name.value, ours, theirs, all);
        }
    }

    fn field_names(&mut self, name: &str, ours: &[ValueTable], theirs: &Aggregate, all: bool) {
        let wanted = Vec::from_iter(
            ours.iter()
                .filter_map(|it| Some(c_name(it.name.as_ref()?, it.c_name.as_ref()))),
        );
        let position = |field: &str| theirs.fields.iter().position(|it| it.0.name == field);
        let mut report = |rule, place, field: &str, message: String| {
            self.findings.push(Finding::new(
                rule,
                place,
                &format!("{name}.{field}"),
                message,
            ));
        };
        let mut is_whole = true;
        for Spanned { value, place } in wanted.iter().filter(|it| position(&it.value).is_none()) {
            report(
                Rule::MissingField,
                place,
                value,
                format!("the header's `{name}` has no field `{value}`"),
            );
            is_whole = false;
        }
        let last = wanted.iter().filter_map(|it| position(&it.value)).max();
        for (at, (slot, _)) in theirs.fields.iter().enumerate() {
            if (all || Some(at) < last) && !wanted.iter().any(|it| it.value == slot.name) {
                let message = format!("the interface leaves `{}` out of `{name}`", slot.name);
                report(Rule::ExtraField, &slot.place, &slot.name, message);
                is_whole = false;
            }
        }
        let mut pairs = wanted.iter().zip(&theirs.fields);
        if let Some((ours, (slot, _))) =
            pairs.find(|(ours, theirs)| is_whole && ours.value != theirs.0.name)
        {
            let message = format!(
                "`{name}` has `{}` where the interface has `{}`",
                slot.name, ours.value
            );
            report(Rule::FieldOrder, &slot.place, &slot.name, message);
        }
    }

    /// Wrappers lay a struct out by C's usual rules, which a header can change by packing or aligning it.
    fn offsets(&mut self, name: &str, ours: &[ValueTable], theirs: &Aggregate, all: bool) {
        let layout = self.layout_of(ours);
        let mut offsets = layout.fields.iter().zip(&theirs.fields);
        let moved = offsets.find(|(ours, theirs)| theirs.1.is_some_and(|it| it != ours.offset));
        let (what, expected, found) = match moved {
            Some((ours, (slot, offset))) => (
                format!("the offset of `{}`", slot.name),
                ours.offset,
                *offset,
            ),
            None if all && theirs.size != Some(layout.size) => {
                ("the size".into(), layout.size, theirs.size)
            }
            None if all && theirs.align != Some(layout.align) => {
                ("the alignment".into(), layout.align, theirs.align)
            }
            None => return,
        };
        let found = found.unwrap_or_default();
        let message = format!("{what} in `{name}` is {found}, expected {expected}");
        let finding = Finding::new(Rule::WrongLayout, &theirs.place, name, message);
        self.findings.push(finding.sides(expected, found));
    }

    /// The file has been checked, so no struct is inside itself.
    fn layout_of(&self, fields: &[ValueTable]) -> Layout {
        Layout::of(fields.iter().map(|it| self.measure(it)))
    }

    /// The size and the alignment.
    fn measure(&self, field: &ValueTable) -> (u64, u64) {
        let pointer = (self.target.pointer_size, self.target.pointer_size);
        let number = |scalar: Option<Scalar>| match scalar.and_then(Scalar::fixed_size) {
            Some(8) => (8, self.target.int64_align),
            Some(size) => (size, size),
            None => pointer,
        };
        let Some(ty) = self
            .names
            .spelled(field)
            .ok()
            .filter(|it| it.pointers.is_empty())
        else {
            return pointer;
        };
        let (size, align) = match ty.kind {
            Kind::Scalar(scalar) => number(Some(scalar)),
            Kind::Enum(_) => number(Some(Scalar::I32)),
            Kind::Char => (1, 1),
            Kind::Handle(handle) => number(
                handle
                    .integer
                    .as_ref()
                    .and_then(|it| scalar_named(&it.value)),
            ),
            Kind::Struct(table) => {
                let layout = self.layout_of(&table.fields);
                (layout.size, layout.align)
            }
            Kind::Device | Kind::DataType => {
                let found = self.model.structs.iter().find(|it| it.name == ty.name);
                let layout = found.map(|it| it.layout(self.target));
                layout.map_or(pointer, |it| (it.size, it.align))
            }
            Kind::Void | Kind::Tensor(_) | Kind::Callback(_) => pointer,
        };
        (size * ty.length.unwrap_or(1), align)
    }
}
