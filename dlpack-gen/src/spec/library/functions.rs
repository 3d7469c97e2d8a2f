//! Resolves the description of one function.

use dlpack_convention::symbol_prefix;

use super::checker::{Checker, notes};
use super::format::{Item, Role, Signature};
use crate::base::text::quoted;
use crate::model::interface::{
    Access, Argument, CFunction, Callable, CallableKind, Cells, Checksum, Plan, Scalar, Special,
    Value,
};
use crate::spec::prose::{take_arguments, take_returns};

/// A function, with all but its C signature.
pub(super) struct Unlowered {
    pub(super) role: Role,
    pub(super) callable: Callable,
}

pub(super) fn resolve(
    checker: &mut Checker<'_>,
    item: &Item,
    signature: &Signature,
    checksum: u32,
) -> Unlowered {
    let mut notes = notes(&item.notes);
    let doc = notes.plain();
    let described = take_arguments(&mut notes.blocks, |name| {
        signature.parameters.iter().any(|it| it.name == name)
    });
    let parameters = Vec::from_iter(signature.parameters.iter().map(|parameter| {
        let (name, ty) = (&parameter.name, checker.value(&parameter.types));
        Argument {
            name: name.clone(),
            cased: checker.name(name),
            doc: (described.iter().find(|it| it.0 == *name)).map_or(Vec::new(), |it| it.1.clone()),
            default: (parameter.default.first()).map(|it| checker.literal(name, &ty, it)),
            ty,
        }
    }));
    checker.distinct(
        &item.name,
        parameters.iter().map(|it| (&it.name, &it.cased)),
    );
    let results = Vec::from_iter(signature.results.iter().flatten().cloned());
    let returns = (!results.is_empty()).then(|| checker.value(&results));

    let is_owner = |ty: Option<&Value>, is_owned: bool| {
        matches!(ty, Some(Value::Handle { name, access })
            if Some(name) == signature.owner.as_ref() && (*access == Access::Own) == is_owned)
    };
    let receiver = parameters.first().filter(|first| first.name == "self");
    let makes_owner = is_owner(returns.as_ref(), true);
    let kind = if is_owner(receiver.map(|it| &it.ty), false) {
        CallableKind::Method
    } else if item.name == "new" && makes_owner && signature.role != Role::Load {
        CallableKind::Constructor
    } else {
        CallableKind::Function
    };
    let callable = Callable {
        name: item.name.clone(),
        cased: checker.name(&item.name),
        doc,
        returns_doc: returns
            .as_ref()
            .map_or(Vec::new(), |_| take_returns(&mut notes.blocks)),
        notes,
        kind,
        special: special(signature.role),
        parameters,
        returns,
        throws: (signature.throws.as_ref()).map(|it| checker.error_name(&it.name)),
        checksum: Some(Checksum {
            symbol: symbol_prefix!(checksum).to_owned() + &item.symbol,
            value: checksum,
        }),
        c: CFunction::named(checker.symbol(symbol_prefix!(function), item)),
        plan: Plan::default(),
    };
    if !has_its_form(&callable, makes_owner) {
        checker.fault(format!(
            "{} has a signature that `#[export]` refuses",
            quoted(&item.name)
        ));
    }
    let role = signature.role;
    Unlowered { role, callable }
}

fn special(role: Role) -> Option<Special> {
    match role {
        Role::Plain | Role::Unused => None,
        Role::Property | Role::Field => Some(Special::Property),
        Role::Len => Some(Special::Len),
        Role::Display => Some(Special::Display),
        Role::Save => Some(Special::Save),
        Role::Load => Some(Special::Load),
    }
}

/// Whether back ends can rely on what the model says of specials and defaults.
fn has_its_form(function: &Callable, makes_owner: bool) -> bool {
    let Callable {
        parameters,
        returns,
        ..
    } = function;
    let is_accessor = function.kind == CallableKind::Method && parameters.len() == 1;
    let gives = |ty: Value| is_accessor && *returns == Some(ty);
    let mut from_first_default = parameters.iter().skip_while(|it| it.default.is_none());
    let may_be_left_out = |it: &Argument| {
        it.default.is_some() || matches!(it.ty, Value::Optional { .. } | Value::Stream)
    };
    from_first_default.all(may_be_left_out)
        && match function.special {
            None => true,
            Some(Special::Property) => is_accessor && returns.is_some(),
            Some(Special::Setter) => false,
            Some(Special::Len) => gives(Value::Scalar {
                name: Scalar::Usize,
            }),
            Some(Special::Display) => gives(Value::Text),
            Some(Special::Save) => gives(Value::Blob),
            Some(Special::Load) => {
                makes_owner && matches!(&parameters[..], [only] if only.ty == Value::Blob)
            }
        }
}

/// Gives the function its C signature.
pub(super) fn lower(checker: &mut Checker<'_>, function: &mut Callable, cells: &mut Cells<'_>) {
    let symbol = function.c.symbol.clone();
    match CFunction::new(
        symbol,
        &function.parameters,
        function.returns.as_ref(),
        cells,
    ) {
        Ok(c) => function.c = c,
        Err(kind) => checker.fault(format!("{} has {kind}", quoted(&function.name))),
    }
}
