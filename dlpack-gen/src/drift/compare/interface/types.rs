//! Whether a type in an interface file is the one in the header.

use super::Comparison;
use crate::base::text::joined;
use crate::drift::observed::{Signature, Ty, Width};
use crate::model::interface::Scalar;
use crate::spec::interface::answers::Count;
use crate::spec::interface::format::{CallbackTable, HandleTable, ValueTable, c_name};
use crate::spec::interface::spelling::{Kind, Spelled, scalar_named};

impl Comparison<'_> {
    pub(super) fn agrees(&self, table: &ValueTable, theirs: &Ty) -> bool {
        let Ok(ours) = self.names.spelled(table) else {
            return false;
        };
        match (ours.length, theirs) {
            (Some(length), Ty::Array { of, length: found }) => {
                length == *found && self.is_kind(&ours, of)
            }
            (Some(_), _) => false,
            (None, _) => {
                let theirs = without_declared_array(theirs, table.lengths());
                theirs.is_some_and(|it| {
                    self.has_pointers(&ours, &ours.pointers, &it, table.lengths().is_empty())
                })
            }
        }
    }

    /// `pointers` are those of `ours` that are still to be compared.
    fn has_pointers(
        &self,
        ours: &Spelled<'_>,
        pointers: &[bool],
        theirs: &Ty,
        may_be_raw: bool,
    ) -> bool {
        let is_pointer_kind = matches!(ours.kind, Kind::Void | Kind::Handle(_) | Kind::Tensor(_));
        match (pointers, theirs) {
            ([], _) => self.is_kind(ours, theirs),
            // Nothing is known of a raw pointer, so any will do.
            ([_], Ty::Pointer { .. } | Ty::Function { .. })
                if may_be_raw && matches!(ours.kind, Kind::Void) =>
            {
                true
            }
            // Headers put pointers in `uintptr_t`, as in `uintptr_t addr`.
            (
                [_],
                Ty::Int {
                    width: Width::Pointer,
                    ..
                },
            ) => is_pointer_kind && may_be_raw,
            ([is_mutable, inner @ ..], Ty::Pointer { to, mutable }) => {
                *is_mutable == (*mutable != Some(false))
                    && self.has_pointers(ours, inner, to, may_be_raw)
            }
            _ => false,
        }
    }

    fn is_kind(&self, ours: &Spelled<'_>, theirs: &Ty) -> bool {
        match ours.kind {
            Kind::Scalar(scalar) => self.is_scalar(scalar, theirs),
            Kind::Char => is_char(theirs),
            Kind::Void => *theirs == Ty::Void,
            Kind::Tensor(_) | Kind::Device | Kind::DataType => {
                matches!(theirs, Ty::Struct { item, .. } if item.as_deref() == Some(ours.name))
            }
            Kind::Handle(handle) if handle.integer.is_some() => self.is_handle(handle, theirs),
            // A `void *` takes any handle, and a type that is missing has a finding of its own.
            Kind::Handle(handle) => {
                *theirs == Ty::Void || self.pointee_of(handle).is_none_or(|it| it == theirs)
            }
            Kind::Struct(table) => {
                let declared = self
                    .api
                    .types
                    .get(&c_name(&table.name, table.c_name.as_ref()).value);
                declared.is_none_or(|it| it == theirs)
            }
            Kind::Enum(table) => {
                let declared = self
                    .api
                    .types
                    .get(&c_name(&table.name, table.c_name.as_ref()).value);
                let is_other =
                    matches!(theirs, Ty::Enum { .. }) && declared.is_some_and(|it| it != theirs);
                !is_other
                    && [Scalar::I32, Scalar::U32]
                        .iter()
                        .any(|it| self.is_scalar(*it, theirs))
            }
            Kind::Callback(table) => {
                matches!(theirs, Ty::Function { signature: Some(it), .. } if self.is_callback(table, it))
            }
        }
    }

    fn pointee_of(&self, handle: &HandleTable) -> Option<&Ty> {
        self.api
            .pointee(&c_name(&handle.name, handle.c_name.as_ref()).value)
    }

    /// Whether it is the type of the handle itself, with any `const`.
    pub(super) fn is_handle(&self, handle: &HandleTable, theirs: &Ty) -> bool {
        match (&handle.integer, theirs) {
            (Some(integer), _) => {
                scalar_named(&integer.value).is_some_and(|it| self.is_scalar(it, theirs))
            }
            (None, Ty::Pointer { to, .. }) => self.pointee_of(handle) == Some(to),
            (None, _) => false,
        }
    }

    fn is_callback(&self, ours: &CallbackTable, theirs: &Signature) -> bool {
        let mut parameters = ours.parameters.iter().zip(&theirs.parameters);
        let returns = &theirs.returns;
        theirs.oddity.is_none()
            && ours.parameters.len() == theirs.parameters.len()
            && parameters.all(|(ours, (_, ty))| self.agrees(ours, ty))
            && (ours.returns.as_ref()).map_or(*returns == Ty::Void, |it| self.agrees(it, returns))
    }

    fn is_scalar(&self, ours: Scalar, theirs: &Ty) -> bool {
        let size = ours.fixed_size().unwrap_or(self.target.pointer_size);
        let (bytes, signed) = match (ours, theirs) {
            (Scalar::Bool, _) => return is_bool(theirs),
            (Scalar::F32 | Scalar::F64, _) => return *theirs == Ty::Float { bytes: size },
            (_, Ty::Int { width, signed }) => (Some(width.on(self.target)), signed),
            (_, Ty::Enum { bytes, signed, .. }) => (*bytes, signed),
            _ => return false,
        };
        bytes == Some(size) && signed.is_none_or(|it| it == ours.is_signed_integer())
    }

    /// For a finding: the type, with a fixed length or a callback's signature.
    pub(super) fn shown(&self, table: &ValueTable) -> String {
        let ty = &table.ty.value;
        match (self.names.spelled(table).map(|it| it.kind), table.lengths()) {
            (Ok(Kind::Callback(callback)), _) => {
                let parameters = joined(callback.parameters.iter().map(|it| &it.ty.value), ", ");
                let returns = callback.returns.as_ref().map_or("void", |it| &it.ty.value);
                format!("fn({parameters}) -> {returns}")
            }
            (_, [Count::Fixed(count)]) => format!("{ty} of {count}"),
            _ => ty.clone(),
        }
    }
}

/// A parameter `float xyz[3]` as a pointer to its elements, if `lengths` end in that 3. In `T all[]`, any
/// length will do.
fn without_declared_array(ty: &Ty, lengths: &[Count]) -> Option<Ty> {
    let Ty::Pointer { to, mutable } = ty else {
        return Some(ty.clone());
    };
    let Ty::Array { of, length } = &**to else {
        return Some(ty.clone());
    };
    let (last, outer) = lengths.split_last()?;
    let inner = Ty::Pointer {
        to: of.clone(),
        mutable: *mutable,
    };
    match (&**of, *length) {
        (Ty::Array { length: row, .. }, _) if outer.len() == 1 && *last == Count::Fixed(*row) => {
            let fits = *length == 0 || outer == [Count::Fixed(*length)];
            without_declared_array(&inner, lengths).filter(|_| fits)
        }
        (_, 0) => Some(inner),
        _ => (*last == Count::Fixed(*length)).then_some(inner),
    }
}

pub(super) fn is_bool(ty: &Ty) -> bool {
    matches!(ty, Ty::Other(name) if name == "bool")
}

pub(super) fn is_char(ty: &Ty) -> bool {
    matches!(
        ty,
        Ty::Int {
            width: Width::Bytes(1),
            signed: None
        }
    )
}
