//! An exported function, checked for all that syntax can tell. Types are left to traits.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, FnArg, GenericParam, ImplItem, ItemImpl, Pat, Result, ReturnType,
    Signature, Type, Visibility,
};

use super::callback::Callback;
use super::conditions::conditions;
use super::named::{Named, name_of};
use super::options::{Flavour, Options, Place, is_export};
use super::syntax::{
    MISPLACED, all, find, first_argument_of, outside, refuse, rewritten, ungrouped,
};

/// It bounds the check that compares each argument with each other one.
const MOST_PARAMETERS: usize = 64;
/// Each is compiled by itself.
const MOST_INSTANCES: usize = 64;

pub(super) struct Function {
    pub(super) named: Named,
    pub(super) callee: Callee,
    pub(super) owner: Option<Owner>,
    pub(super) flavour: Option<Flavour>,
    /// A receiver is the first, and is called `self`.
    pub(super) parameters: Vec<Parameter>,
    pub(super) result: TokenStream,
    /// The part of the result that goes to the caller: all but the error of a `Result`.
    pub(super) delivered: TokenStream,
    /// One for each choice of dtypes. A function that is not generic has one, which is empty.
    pub(super) instances: Vec<Instance>,
}

/// What an entry point runs.
pub(super) enum Callee {
    Function(Ident),
    /// It clones this `pub` field.
    Field(Ident),
    /// The struct's `Display`, if it has one.
    Display,
}

/// The type of a method's `impl` block.
#[derive(Clone)]
pub(super) struct Owner {
    pub(super) ty: TokenStream,
    /// That type's last name.
    pub(super) name: String,
    /// An expression for the name that callers know it by.
    pub(super) class: TokenStream,
}

pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) ty: TokenStream,
    pub(super) callback: Option<Callback>,
    pub(super) default: Option<Expr>,
    /// Its `cfg` attributes.
    pub(super) conditions: TokenStream,
}

/// Each type parameter, and the type that it stands for.
#[derive(Clone, Default)]
pub(super) struct Instance(pub(super) Vec<(Ident, Type)>);

impl Instance {
    pub(super) fn substitute(&self, ty: &TokenStream) -> TokenStream {
        rewritten(
            ty.clone(),
            &mut |ident, _| match self.0.iter().find(|it| it.0 == ident) {
                Some((_, ty)) => ty.to_token_stream(),
                None => ident.into_token_stream(),
            },
        )
    }
}

/// The block's public functions.
pub(super) fn methods(block: &ItemImpl) -> Result<Vec<Function>> {
    match &block.trait_ {
        // Each struct's `Display` is exported in any case.
        Some((path, _)) if path.segments.last().is_some_and(|it| it.ident == "Display") => {
            return Ok(Vec::new());
        }
        other => refuse(
            other.as_ref().map(|(path, _)| path),
            "a trait's methods cannot be exported; call them from a plain `impl` block",
        )?,
    }
    refuse(
        block.generics.params.first(),
        "an exported `impl` block cannot be generic",
    )?;
    let last = match ungrouped(&block.self_ty) {
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    let expected = || Error::new_spanned(&block.self_ty, "expected the name of an exported struct");
    let ty = block.self_ty.to_token_stream();
    let owner = Owner {
        class: quote!(<#ty as __ffi::Class>::NAME),
        ty,
        name: name_of(&last.ok_or_else(expected)?.ident)?,
    };
    let methods = all(block.items.iter().map(|item| {
        let ImplItem::Fn(method) = item else {
            return Ok(None);
        };
        let options = Options::read(&method.attrs, Place::Method)?;
        if options.flavour == Some(Flavour::Skip) {
            return Ok(None);
        }
        if !matches!(method.vis, Visibility::Public(_)) {
            let attribute = method.attrs.iter().find(|it| is_export(it));
            return refuse(attribute, "only a `pub` method is exported").map(|()| None);
        }
        Function::read(&method.attrs, &method.sig, &options, Some(owner.clone())).map(Some)
    }))?;
    let methods = Vec::from_iter(methods.into_iter().flatten());
    check_saving(&methods)?;
    Ok(methods)
}

fn check_saving(methods: &[Function]) -> Result<()> {
    let first = |flavour| methods.iter().find(|it| it.flavour == Some(flavour));
    match (first(Flavour::Save), first(Flavour::Load)) {
        (
            Some(Function {
                callee: Callee::Function(ident),
                ..
            }),
            None,
        )
        | (
            None,
            Some(Function {
                callee: Callee::Function(ident),
                ..
            }),
        ) => Err(Error::new(
            ident.span(),
            "`#[export(save)]` and `#[export(load)]` go together, in one `impl` block",
        )),
        _ => Ok(()),
    }
}

impl Function {
    pub(super) fn read(
        attributes: &[Attribute],
        signature: &Signature,
        options: &Options,
        owner: Option<Owner>,
    ) -> Result<Self> {
        refuse(
            signature.asyncness,
            "an exported function cannot be `async`",
        )?;
        refuse(
            matches!(signature.safety, syn::Safety::Unsafe(_)).then_some(&signature.safety),
            "an exported function cannot be `unsafe`, since its wrappers are safe",
        )?;
        refuse(
            signature.inputs.iter().nth(MOST_PARAMETERS),
            &format!("an exported function takes at most {MOST_PARAMETERS} arguments"),
        )?;
        if owner.is_none() {
            refuse(signature.receiver(), MISPLACED)?;
            refuse(find(signature, "Self"), MISPLACED)?;
        }
        let instances = instances(signature, options)?;
        let mut parameters = all(signature.inputs.iter().map(Parameter::read))?;
        for (name, value) in &options.defaults {
            let wanted = name_of(name)?;
            let unknown = || {
                Error::new(
                    name.span(),
                    format!("the function has no parameter `{name}`"),
                )
            };
            let parameter = parameters
                .iter_mut()
                .find(|it| it.name == wanted)
                .ok_or_else(unknown)?;
            parameter.default = Some(value.clone());
        }
        check_form(signature, options.flavour)?;
        let (result, delivered) = match &signature.output {
            ReturnType::Default => (quote!(()), quote!(())),
            ReturnType::Type(_, ty) => {
                refuse_impl_trait(ty)?;
                // The second serves only to give a borrowed result a better message than the compiler's.
                (
                    outside(ty, "_"),
                    outside(first_argument_of(ty, "Result").unwrap_or(ty), "_"),
                )
            }
        };
        Ok(Self {
            named: Named::read(attributes, &signature.ident, options)?,
            callee: Callee::Function(signature.ident.clone()),
            owner,
            flavour: options.flavour,
            parameters,
            result,
            delivered,
            instances,
        })
    }

    /// A method that we write for a struct. It takes only `&self`.
    pub(super) fn accessor(
        named: Named,
        callee: Callee,
        owner: Owner,
        result: TokenStream,
    ) -> Self {
        Self {
            flavour: matches!(callee, Callee::Field(_)).then_some(Flavour::Property),
            named,
            callee,
            owner: Some(owner),
            parameters: vec![Parameter::plain("self".into(), quote!(&__DlpackSelf), &[])],
            delivered: result.clone(),
            result,
            instances: vec![Instance::default()],
        }
    }
}

fn refuse_impl_trait(ty: &Type) -> Result<()> {
    refuse(
        find(ty, "impl"),
        "an exported function cannot use `impl Trait`, but for a callback; name the type, or leave a \
         method out with `#[export(skip)]`",
    )
}

/// The parameters that a method of this flavour must have. Constants check the types.
fn check_form(signature: &Signature, flavour: Option<Flavour>) -> Result<()> {
    let is_shared =
        |it: &syn::Receiver| matches!(it.kind, syn::ReceiverKind::Reference(_, _, None));
    let has_one = signature.inputs.len() == 1 && matches!(signature.output, ReturnType::Type(..));
    let takes_only_self = has_one && signature.receiver().is_some_and(is_shared);
    let message = match flavour {
        Some(Flavour::Property) if !takes_only_self => {
            "a property takes only `&self`, and returns its value"
        }
        Some(Flavour::Len) if !takes_only_self => LEN,
        Some(Flavour::Save) if !takes_only_self => SAVE,
        Some(Flavour::Load) if !has_one || signature.receiver().is_some() => LOAD,
        _ => return Ok(()),
    };
    Err(Error::new(signature.ident.span(), message))
}

pub(super) const LEN: &str = "`len` takes only `&self`, and returns a `usize`";
pub(super) const SAVE: &str = "`save` takes only `&self`, and returns a `Blob`";
pub(super) const LOAD: &str = "`load` takes only a `Blob`, and returns `Self`";

/// Every combination of the listed dtypes, with the function's last type parameter changing fastest.
fn instances(signature: &Signature, options: &Options) -> Result<Vec<Instance>> {
    for (name, _) in &options.dtypes {
        let is_declared = signature.generics.type_params().any(|it| it.ident == *name);
        refuse(
            (!is_declared).then_some(name),
            &format!("the function has no type parameter `{name}`"),
        )?;
    }
    let mut instances = vec![Instance::default()];
    for parameter in &signature.generics.params {
        let name = match parameter {
            GenericParam::Lifetime(_) => continue,
            GenericParam::Type(it) => &it.ident,
            GenericParam::Const(it) => {
                return Err(Error::new_spanned(
                    it,
                    "an exported function cannot have a `const` parameter",
                ));
            }
        };
        let Some((_, types)) = options.dtypes.iter().find(|it| it.0 == *name) else {
            let message = format!(
                "list the dtypes of `{name}`, as in `#[export({name} = [f32, f64])]`. A callback is \
                 written as `impl FnMut(..)`"
            );
            return Err(Error::new(name.span(), message));
        };
        refuse(
            find(&signature.inputs, &name.to_string())
                .is_none()
                .then_some(name),
            &format!("a tensor argument must use `{name}`, since its dtype chooses the type"),
        )?;
        let with = |instance: &Instance, ty: &Type| {
            Instance([&instance.0[..], &[(name.clone(), ty.clone())]].concat())
        };
        instances = instances
            .iter()
            .flat_map(|it| types.iter().map(move |ty| with(it, ty)))
            .collect();
        refuse(
            (instances.len() > MOST_INSTANCES).then_some(name),
            &format!("an exported function has at most {MOST_INSTANCES} combinations of dtypes"),
        )?;
    }
    Ok(instances)
}

impl Parameter {
    fn plain(name: String, ty: TokenStream, attributes: &[Attribute]) -> Self {
        Self {
            name,
            ty,
            callback: None,
            default: None,
            conditions: conditions(attributes),
        }
    }

    fn read(input: &FnArg) -> Result<Self> {
        match input {
            FnArg::Typed(typed) => {
                let Pat::Ident(pattern) = &*typed.pat else {
                    return Err(Error::new_spanned(
                        &typed.pat,
                        "an exported argument needs a name",
                    ));
                };
                let callback = Callback::read(&typed.ty)?;
                if callback.is_none() {
                    refuse_impl_trait(&typed.ty)?;
                }
                let plain = Self::plain(
                    name_of(&pattern.ident)?,
                    outside(&typed.ty, "_"),
                    &typed.attrs,
                );
                Ok(Self { callback, ..plain })
            }
            FnArg::Receiver(receiver) => {
                let ty = match &receiver.kind {
                    syn::ReceiverKind::Reference(_, _, mutable) => {
                        quote_spanned!(receiver.span()=> &#mutable __DlpackSelf)
                    }
                    syn::ReceiverKind::Typed(_, ty) => outside(ty, "_"),
                    _ => {
                        let message = "an exported method takes `&self` or `&mut self`, since its \
                                       caller keeps the handle";
                        return Err(Error::new_spanned(receiver, message));
                    }
                };
                Ok(Self::plain("self".into(), ty, &receiver.attrs))
            }
        }
    }

    /// The type that the runtime receives it as, in this instance.
    pub(super) fn received_as(&self, instance: &Instance) -> TokenStream {
        match &self.callback {
            Some(callback) => callback.received_as(),
            None => instance.substitute(&self.ty),
        }
    }

    pub(super) fn description(&self, instance: &Instance) -> TokenStream {
        let ty = self.received_as(instance);
        match &self.callback {
            Some(callback) => callback
                .with_types(|it| instance.substitute(it))
                .description(),
            None => quote!(<#ty as __ffi::Argument>::TYPE),
        }
    }
}
