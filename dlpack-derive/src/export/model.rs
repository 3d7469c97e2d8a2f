//! What `#[export]` is on, checked for all that syntax can tell. Types are left to traits.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, Expr, FnArg, GenericArgument, GenericParam, Generics, ImplItem, Item,
    ItemEnum, ItemImpl, Meta, Pat, PathArguments, Result, ReturnType, Signature, Type, Visibility,
};

use super::conditions::conditions;

/// It bounds the check that compares each argument with each other one.
const MOST_PARAMETERS: usize = 64;
const MISPLACED: &str = "put `#[export]` on the `impl` block, and not on its methods";

pub(super) enum Exported<'a> {
    Functions(Vec<Function<'a>>),
    Struct(Named<'a>),
    Enum(Named<'a>, Vec<Named<'a>>),
}

/// What every item and variant has.
pub(super) struct Named<'a> {
    pub(super) ident: &'a Ident,
    /// Without `r#`.
    pub(super) name: String,
    pub(super) docs: Vec<&'a Expr>,
    /// The `cfg` attributes of a method or a variant, which the compiler has not yet applied.
    pub(super) conditions: TokenStream,
}

pub(super) struct Function<'a> {
    pub(super) named: Named<'a>,
    /// The type of its `impl` block, and that type's last name.
    pub(super) owner: Option<(&'a Type, String)>,
    /// A receiver is the first, and is called `self`.
    pub(super) parameters: Vec<Parameter>,
    pub(super) result: TokenStream,
    /// The part of the result that goes to the caller: all but the error of a `Result`.
    pub(super) delivered: TokenStream,
}

pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) ty: TokenStream,
    /// Its `cfg` attributes.
    pub(super) conditions: TokenStream,
}

impl<'a> Exported<'a> {
    pub(super) fn read(item: &'a Item) -> Result<Self> {
        match item {
            Item::Fn(item) => Ok(Self::Functions(vec![Function::read(
                &item.attrs,
                &item.sig,
                None,
            )?])),
            Item::Impl(block) => methods(block).map(Self::Functions),
            Item::Enum(item) => Ok(Self::Enum(
                type_name(&item.attrs, &item.ident, &item.generics)?,
                variants(item)?,
            )),
            Item::Struct(item) => {
                type_name(&item.attrs, &item.ident, &item.generics).map(Self::Struct)
            }
            _ => Err(Error::new(
                Span::call_site(),
                "`#[export]` goes on a function, an enum, a struct or a struct's `impl` block",
            )),
        }
    }
}

impl<'a> Named<'a> {
    fn read(attributes: &'a [Attribute], ident: &'a Ident) -> Result<Self> {
        let doc = |attribute: &'a Attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
            _ => None,
        };
        Ok(Self {
            ident,
            name: name(ident)?,
            docs: attributes.iter().filter_map(doc).collect(),
            conditions: conditions(attributes),
        })
    }
}

fn name(ident: &Ident) -> Result<String> {
    let name = ident.unraw().to_string();
    let starts_with_letter = (name.trim_start_matches('_')).starts_with(char::is_alphabetic);
    if name.is_ascii() && starts_with_letter {
        return Ok(name);
    }
    let message = "an exported name must be ASCII, and start with a letter after any underscores";
    Err(Error::new(ident.span(), message))
}

fn type_name<'a>(
    attributes: &'a [Attribute],
    ident: &'a Ident,
    generics: &Generics,
) -> Result<Named<'a>> {
    refuse(
        generics.params.first(),
        "an exported type cannot be generic",
    )?;
    Named::read(attributes, ident)
}

fn variants(item: &ItemEnum) -> Result<Vec<Named<'_>>> {
    let name = item.variants.is_empty().then_some(&item.ident);
    refuse(name, "an exported enum needs a variant")?;
    all(item.variants.iter().map(|variant| {
        let fields = Some(&variant.fields).filter(|fields| !matches!(fields, syn::Fields::Unit));
        refuse(
            fields,
            "an exported enum cannot have fields; export a struct that holds it",
        )?;
        Named::read(&variant.attrs, &variant.ident)
    }))
}

/// The block's public functions.
fn methods(block: &ItemImpl) -> Result<Vec<Function<'_>>> {
    let of_trait = block.trait_.as_ref().map(|(path, _)| path);
    refuse(
        of_trait,
        "a trait's methods cannot be exported; call them from a plain `impl` block",
    )?;
    refuse(
        block.generics.params.first(),
        "an exported `impl` block cannot be generic",
    )?;
    let last_name = |ty: &Type| {
        let mut ty = ty;
        while let Type::Group(group) = ty {
            ty = &group.elem;
        }
        match ty {
            Type::Path(path) => path.path.segments.last().map(|last| name(&last.ident)),
            _ => None,
        }
    };
    let owner = last_name(&block.self_ty).unwrap_or_else(|| {
        let message = "expected the name of an exported struct";
        Err(Error::new_spanned(&block.self_ty, message))
    })?;
    all(block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) if matches!(method.vis, Visibility::Public(_)) => {
            let owner = Some((&*block.self_ty, owner.clone()));
            Some(Function::read(&method.attrs, &method.sig, owner))
        }
        _ => None,
    }))
}

impl<'a> Function<'a> {
    fn read(
        attributes: &'a [Attribute],
        signature: &'a Signature,
        owner: Option<(&'a Type, String)>,
    ) -> Result<Self> {
        refuse(
            signature.asyncness,
            "an exported function cannot be `async`",
        )?;
        let unsafety =
            matches!(signature.safety, syn::Safety::Unsafe(_)).then_some(&signature.safety);
        refuse(
            unsafety,
            "an exported function cannot be `unsafe`, since its wrappers are safe",
        )?;
        let mut generics = signature.generics.params.iter();
        refuse(
            generics.find(|it| !matches!(it, GenericParam::Lifetime(_))),
            "an exported function cannot be generic; take `&TensorRef` for a tensor of any dtype",
        )?;
        refuse(
            signature.inputs.iter().nth(MOST_PARAMETERS),
            &format!("an exported function takes at most {MOST_PARAMETERS} arguments"),
        )?;

        let is_in_impl = owner.is_some();
        let parameters = signature
            .inputs
            .iter()
            .map(|input| parameter(input, is_in_impl));
        let (result, delivered) = match &signature.output {
            ReturnType::Default => (quote!(()), quote!(())),
            ReturnType::Type(_, ty) => (ty.to_token_stream(), without_error(ty).to_token_stream()),
        };
        Ok(Self {
            named: Named::read(attributes, &signature.ident)?,
            parameters: all(parameters)?,
            result: outside(result, is_in_impl)?,
            delivered: outside(delivered, is_in_impl)?,
            owner,
        })
    }
}

/// The `T` of a type that is spelled `Result<T, ..>`, and otherwise the type itself. It serves only
/// to give a borrowed result a better message than the compiler's.
fn without_error(ty: &Type) -> &Type {
    let last = match ty {
        Type::Group(group) => return without_error(&group.elem),
        Type::Path(path) => path.path.segments.last(),
        _ => None,
    };
    if let Some(last) = last.filter(|it| it.ident == "Result")
        && let PathArguments::AngleBracketed(list) = &last.arguments
        && let Some(GenericArgument::Type(value)) = list.args.first()
    {
        return value;
    }
    ty
}

fn parameter(input: &FnArg, is_in_impl: bool) -> Result<Parameter> {
    match input {
        FnArg::Typed(typed) => {
            let Pat::Ident(pattern) = &*typed.pat else {
                return Err(Error::new_spanned(
                    &typed.pat,
                    "an exported argument needs a name",
                ));
            };
            Ok(Parameter {
                name: name(&pattern.ident)?,
                ty: outside(typed.ty.to_token_stream(), is_in_impl)?,
                conditions: conditions(&typed.attrs),
            })
        }
        FnArg::Receiver(receiver) => {
            refuse((!is_in_impl).then_some(receiver), MISPLACED)?;
            let ty = match &receiver.kind {
                syn::ReceiverKind::Reference(_, _, mutable) => {
                    quote_spanned!(receiver.span()=> &#mutable __DlpackSelf)
                }
                syn::ReceiverKind::Typed(_, ty) => outside(ty.to_token_stream(), is_in_impl)?,
                _ => {
                    let message = "an exported method takes `&self` or `&mut self`, since its \
                                   caller keeps the handle";
                    return Err(Error::new_spanned(receiver, message));
                }
            };
            Ok(Parameter {
                name: "self".into(),
                ty,
                conditions: conditions(&receiver.attrs),
            })
        }
    }
}

/// A type as it is written outside its function: with an alias for `Self`, and no named lifetime
/// but `'static`.
fn outside(ty: TokenStream, is_in_impl: bool) -> Result<TokenStream> {
    let mut output = TokenStream::new();
    let mut is_lifetime = false;
    for token in ty {
        let starts_lifetime = matches!(&token, TokenTree::Punct(it) if it.as_char() == '\'');
        match token {
            TokenTree::Ident(ident) if is_lifetime && ident != "static" => {
                Ident::new("_", ident.span()).to_tokens(&mut output);
            }
            TokenTree::Ident(ident) if ident == "impl" => {
                let message = "an exported function cannot use `impl Trait`; name the type";
                return Err(Error::new(ident.span(), message));
            }
            TokenTree::Ident(ident) if ident == "Self" => {
                refuse((!is_in_impl).then_some(&ident), MISPLACED)?;
                Ident::new("__DlpackSelf", ident.span()).to_tokens(&mut output);
            }
            TokenTree::Group(group) => {
                let mut inner = Group::new(group.delimiter(), outside(group.stream(), is_in_impl)?);
                inner.set_span(group.span());
                inner.to_tokens(&mut output);
            }
            other => other.to_tokens(&mut output),
        }
        is_lifetime = starts_lifetime;
    }
    Ok(output)
}

fn refuse(found: Option<impl ToTokens>, message: &str) -> Result<()> {
    found.map_or(Ok(()), |tokens| Err(Error::new_spanned(tokens, message)))
}

/// Every value, or else every error.
fn all<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut errors) = (Vec::new(), None::<Error>);
    for result in results {
        match (result, &mut errors) {
            (Ok(value), _) => values.push(value),
            (Err(error), Some(earlier)) => earlier.combine(error),
            (Err(error), None) => errors = Some(error),
        }
    }
    errors.map_or(Ok(values), Err)
}
