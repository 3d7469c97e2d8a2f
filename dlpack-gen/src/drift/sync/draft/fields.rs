//! Drafts the fields of structs, and of the structs that handles point to.

use dlpack_convention::{MOST_ARRAY_ITEMS, MOST_NESTING};
use heck::ToSnakeCase;

use super::Refusal;
use super::keys::{Keys, list};
use super::names::Scope;
use super::survey::tensor_struct;
use super::types::{Drafter, Kind, Spelled, Table, check_targets};
use crate::drift::observed::{Aggregate, Api, Slot, Ty, Width};
use crate::spec::interface::answers::{CName, OPEN};
use crate::spec::interface::spelling::scalar_named;

const USIZE: Ty = Ty::Int {
    width: Width::Pointer,
    signed: Some(false),
};

impl Drafter<'_> {
    pub(super) fn structure(&mut self, written: &str, slot: &Slot) -> Result<String, Refusal> {
        if let Some(known) = self.known(Table::Struct, written) {
            return Ok(known);
        }
        let (ty, what) = (Api::peel(&slot.ty).1, format!("the struct `{written}`,"));
        let found = self
            .api()
            .aggregate(ty)
            .filter(|it| !it.fields.is_empty() && CName::accepts(written));
        let Some(found) = found.filter(|_| self.depth < MOST_NESTING) else {
            return Err(Refusal::of(
                slot,
                &format!("{what} which has no fields or is nested too deeply"),
            ));
        };
        self.depth += 1;
        let (fields, refusal) = self.fields(ty, 0, false, &mut Scope::default());
        self.depth -= 1;
        if let Some(refusal) = refusal {
            return Err(refusal.inside(slot, &what));
        }
        if found.align != Some(self.alignment(ty)) {
            return Err(Refusal::of(
                slot,
                &format!("{what} which is packed or aligned in its own way"),
            ));
        }
        Ok(self.add_type(
            (Table::Struct, written),
            written,
            Some(written),
            list("fields", &fields),
        ))
    }

    /// Gives each new handle the fields of its struct, as far as they can be described.
    pub(super) fn finish_handles(&mut self) {
        while let Some((at, ty)) = self.unfinished.pop() {
            let mut scope = Scope::default();
            let (fields, refusal) = self.fields(ty, 0, true, &mut scope);
            let entry = &mut self.entries[at];
            if !fields.is_empty() {
                entry.rest += &format!("settable = \"{OPEN}\"\n{}", list("fields", &fields));
            }
            if let Some(refusal) = refusal {
                entry.rest += &format!(
                    "# The other fields are left out, since {}.\n",
                    refusal.reason
                );
            }
            self.names.functions.insert(Some(entry.name.clone()), scope);
        }
    }

    /// Those from `first` on, up to one that cannot be described.
    pub(super) fn fields(
        &mut self,
        ty: &Ty,
        first: usize,
        is_in_handle: bool,
        scope: &mut Scope,
    ) -> (Vec<Keys>, Option<Refusal>) {
        let mut fields = Vec::new();
        let Some(found) = self.api().aggregate(ty) else {
            return (fields, None);
        };
        for at in first..found.fields.len() {
            match self.attempt(|drafter| drafter.field(ty, found, at, is_in_handle, scope)) {
                Ok(field) => fields.push(field),
                Err(refusal) => return (fields, Some(refusal)),
            }
        }
        (fields, None)
    }

    fn field(
        &mut self,
        ty: &Ty,
        found: &Aggregate,
        at: usize,
        is_in_handle: bool,
        scope: &mut Scope,
    ) -> Result<Keys, Refusal> {
        let (slot, offset) = &found.fields[at];
        let others = self
            .apis
            .iter()
            .map(|api| Some(&api.aggregate(ty)?.fields.get(at)?.0));
        check_targets(slot, others)?;
        let has_length = found.fields.get(at + 1).is_some_and(|it| it.0.ty == USIZE);
        let (text, spelled) = self.field_type(slot, has_length, is_in_handle)?;
        if !CName::accepts(&slot.name) || offset.is_none_or(|it| it % self.alignment(&slot.ty) != 0)
        {
            return Err(Refusal::of(
                slot,
                "packed, or has a name that no entry can have",
            ));
        }
        let name = scope.claim(&slot.name.to_snake_case(), "field");
        let mut keys = Keys::default().text("name", &name);
        if name != slot.name {
            keys = keys.text("c_name", &slot.name);
        }
        keys = keys.text("type", &text);
        Ok(match spelled.map(|it| (it.kind, it.depth())) {
            Some((Kind::Char | Kind::Void, 0) | (_, 1)) if has_length => keys.open(["array"]),
            Some((Kind::Tensor(_), _)) => {
                keys.value("optional", true)
                    .open(["access", "dtype", "device", "contiguous"])
            }
            Some((Kind::Char | Kind::Handle { is_integer: false }, _)) => {
                keys.value("optional", true)
            }
            _ => keys,
        })
    }

    /// A pointer that can be nothing else is raw.
    fn field_type(
        &mut self,
        slot: &Slot,
        has_length: bool,
        is_in_handle: bool,
    ) -> Result<(String, Option<Spelled>), Refusal> {
        let raw = (Spelled::raw_pointer().text(), None);
        let (pointers, base) = Api::peel(&slot.ty);
        let is_handle = self.survey.handle_in(slot).is_some();
        let is_tensor = tensor_struct(base).is_some();
        let is_text = matches!(base, Ty::Int { signed: None, .. });
        let is_item = is_handle || is_text || (is_tensor && !is_in_handle);
        match &slot.ty {
            Ty::Array { of, length } => {
                let is_short =
                    scalar_named(&of.to_string()).is_some() && *length <= MOST_ARRAY_ITEMS as u64;
                match (is_short || of.to_string() == "c_char") && *length > 0 {
                    true => Ok((slot.ty.to_string(), None)),
                    false => Err(Refusal::of(slot, &format!("the array `{}`", slot.ty))),
                }
            }
            Ty::Function { .. } => Ok(raw),
            Ty::Pointer { .. } if has_length || (is_item && pointers.len() == 1) => {
                let spelled = self.attempt(|drafter| drafter.spell(slot)).ok();
                let spelled = spelled.filter(|it| it.depth() <= isize::from(has_length));
                Ok(spelled.map_or(raw, |it| (it.text(), Some(it))))
            }
            Ty::Pointer { .. } => Ok(raw),
            _ => self.spell(slot).map(|it| (it.text(), Some(it))),
        }
    }

    /// By C's usual rules, on the first target.
    fn alignment(&self, ty: &Ty) -> u64 {
        match ty {
            Ty::Int {
                width: Width::Bytes(bytes),
                ..
            }
            | Ty::Float { bytes }
            | Ty::Enum {
                bytes: Some(bytes), ..
            } => (*bytes).clamp(1, self.api().int64_align),
            Ty::Array { of, .. } => self.alignment(of),
            Ty::Struct { .. } => {
                let fields = self
                    .api()
                    .aggregate(ty)
                    .into_iter()
                    .flat_map(|it| &it.fields);
                let own = |ty| self.api().aggregate(ty).and_then(|it| it.align);
                fields
                    .map(|it| own(&it.0.ty).unwrap_or_else(|| self.alignment(&it.0.ty)))
                    .max()
                    .unwrap_or(1)
            }
            Ty::Other(_) => 1,
            _ => self.api().pointer_size,
        }
    }
}
