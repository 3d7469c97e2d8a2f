//! Drafts the types of callbacks.

use heck::ToSnakeCase;

use super::Refusal;
use super::keys::{Keys, list};
use super::names::Scope;
use super::types::{Drafter, Kind, Spelled, Table};
use crate::drift::observed::{Api, Signature, Slot, Ty};
use crate::spec::interface::answers::{CName, OPEN};

impl Drafter<'_> {
    pub(super) fn callback(&mut self, slot: &Slot) -> Result<String, Refusal> {
        let Ty::Function {
            item,
            signature: Some(signature),
        } = &slot.ty
        else {
            return Err(Refusal::of(slot, "a callback without a signature"));
        };
        let in_c = item.as_deref().filter(|it| CName::accepts(it));
        let key = in_c.map_or(signature.to_string(), String::from);
        if let Some(known) = self.known(Table::Callback, &key) {
            return Ok(known);
        }
        if let Some(oddity) = &signature.oddity {
            return Err(Refusal::of(slot, &format!("a callback that is {oddity}")));
        }
        let rest = self
            .callback_keys(slot, signature)
            .map_err(|it| it.inside(slot, "a callback"))?;
        Ok(self.add_type(
            (Table::Callback, &key),
            in_c.unwrap_or(&slot.name),
            in_c,
            rest,
        ))
    }

    fn callback_keys(&mut self, outer: &Slot, signature: &Signature) -> Result<String, Refusal> {
        let slot = |name: &str, ty: &Ty| Slot {
            name: name.into(),
            place: outer.place.clone(),
            ty: ty.clone(),
            spelling: None,
        };
        let has_integer = signature
            .parameters
            .iter()
            .any(|it| matches!(it.1, Ty::Int { .. }));
        let (mut scope, mut parameters, mut context) =
            (Scope::default(), Vec::new(), String::new());
        for (at, (in_c, ty)) in signature.parameters.iter().enumerate() {
            let spelled = self.lent_to_callback(&slot(in_c, ty), has_integer)?;
            let name = scope.claim(&in_c.to_snake_case(), "argument");
            let keys = Keys::default()
                .text("name", &name)
                .text("type", &spelled.text());
            let is_indexable = !spelled.is_mutable() && !spelled.pointers.is_empty();
            let may_be_array =
                has_integer && is_indexable && !matches!(spelled.kind, Kind::Tensor(_));
            parameters.push(keys.open(may_be_array.then_some("array")));
            if user_data_in(signature.parameters.iter().map(|it| &it.1)) == Some(at) {
                context = format!("context = \"{name}\"\n");
            }
        }
        let mut keys = list("parameters", &parameters) + &context;
        let returns = slot("its result", &signature.returns);
        let spelled = match &returns.ty {
            Ty::Void => return Ok(keys),
            Ty::Pointer { .. } | Ty::Function { .. } => Spelled::raw_pointer(),
            Ty::Struct { .. } => return Err(Refusal::of(&returns, "a struct")),
            _ => self.spell(&returns)?,
        };
        keys += &format!(
            "returns = {{ type = \"{}\" }}\non_error = \"{OPEN}\"\n",
            spelled.text()
        );
        Ok(keys)
    }

    /// Callers get copies, so a pointer that the callback may write through stays raw.
    fn lent_to_callback(&mut self, slot: &Slot, has_integer: bool) -> Result<Spelled, Refusal> {
        let (pointers, base) = Api::peel(&slot.ty);
        let is_union = matches!(base, Ty::Other(name) if name.starts_with("union"));
        let can_be_copied = match base {
            Ty::Struct { .. } => self.survey.handle_in(slot).is_none(),
            Ty::Int { signed: None, .. } => true,
            _ => has_integer,
        };
        match (&pointers[..], base) {
            (_, Ty::Function { .. }) => Ok(Spelled::raw_pointer()),
            _ if pointers.is_empty() || is_union => self.spell(slot),
            ([false], _) if can_be_copied => Ok(self
                .attempt(|drafter| drafter.spell(slot))
                .unwrap_or_else(|_| Spelled::raw_pointer())),
            _ => Ok(Spelled::raw_pointer()),
        }
    }
}

/// The position of the one `void *`, if there is only one.
pub(super) fn user_data_in<'t>(types: impl Iterator<Item = &'t Ty>) -> Option<usize> {
    let is_untyped = |ty: &Ty| matches!(ty, Ty::Pointer { to, mutable } if **to == Ty::Void && *mutable != Some(false));
    let mut found = types.enumerate().filter(|it| is_untyped(it.1));
    found
        .next()
        .filter(|_| found.next().is_none())
        .map(|it| it.0)
}
