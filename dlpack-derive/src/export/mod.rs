//! `#[export]`: reads the item into a model, checks it, and writes the C functions beside it.

mod callback;
mod checks;
mod class;
mod conditions;
mod constant;
mod entry;
mod enums;
mod function;
mod named;
mod options;
mod record;
mod symbols;
mod syntax;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Data, DeriveInput, Error, Ident, ImplItem, Item, Meta, MetaList, MetaNameValue,
    Result, parse_quote,
};

pub(crate) use self::named::docs_in;
use self::options::{Flavour, HELPER, Options, Place, is_export};

/// The item, without the attributes on its parts, and what goes beside it.
pub(crate) fn attribute(arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    // The compiler reports a syntax error in the item itself.
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else {
        return tokens;
    };
    let own: Attribute = parse_quote!(#[export(#arguments)]);
    let additions = match &mut item {
        Item::Struct(it) => hand_to_derive(
            &mut it.attrs,
            own,
            it.fields.iter_mut().map(|it| &mut it.attrs),
        ),
        Item::Enum(it) => {
            let parts = it.variants.iter_mut().flat_map(|variant| {
                let fields = variant.fields.iter_mut().map(|it| &mut it.attrs);
                fields.chain([&mut variant.attrs])
            });
            hand_to_derive(&mut it.attrs, own, parts)
        }
        Item::Fn(it) => Options::read(&[own], Place::Function).and_then(|options| {
            let function = function::Function::read(&it.attrs, &it.sig, &options, None)?;
            Ok(entry::expand(&options.krate, &function))
        }),
        Item::Const(it) => Options::read(&[own], Place::Constant)
            .and_then(|options| constant::expand(it, &options)),
        Item::Impl(block) => {
            let additions = Options::read(&[own], Place::Impl).and_then(|options| {
                let methods = function::methods(block)?;
                Ok(methods
                    .iter()
                    .map(|it| entry::expand(&options.krate, it))
                    .collect())
            });
            for item in &mut block.items {
                if let ImplItem::Fn(method) = item {
                    method.attrs.retain(|it| !is_export(it));
                }
            }
            additions
        }
        _ => Err(Error::new(
            Span::call_site(),
            "`#[export]` goes on a function, a constant, an enum, a struct or a struct's `impl` block",
        )),
    };
    let mut output = item.into_token_stream();
    output.extend(additions.unwrap_or_else(Error::into_compile_error));
    output
}

/// Adds our derive to a type, and renames each `#[export]` in it to that derive's helper.
fn hand_to_derive<'a>(
    attributes: &mut Vec<Attribute>,
    mut own: Attribute,
    parts: impl Iterator<Item = &'a mut Vec<Attribute>>,
) -> Result<TokenStream> {
    let krate = Options::crate_in(&own);
    parts.flatten().for_each(rename_to_helper);
    rename_to_helper(&mut own);
    let derive = parse_quote!(#[derive(#krate::__private::ffi::ExportedType)]);
    attributes.splice(0..0, [derive, own]);
    Ok(quote!())
}

fn rename_to_helper(attribute: &mut Attribute) {
    if is_export(attribute) {
        let (Meta::Path(path)
        | Meta::List(MetaList { path, .. })
        | Meta::NameValue(MetaNameValue { path, .. })) = &mut attribute.meta;
        *path = Ident::new(HELPER, Span::call_site()).into();
    }
}

/// What goes beside a type.
pub(crate) fn derive(input: &DeriveInput) -> Result<TokenStream> {
    match &input.data {
        Data::Struct(data) => {
            let options = Options::read(&input.attrs, Place::Struct)?;
            match options.flavour {
                Some(Flavour::Record) => record::expand(input, &data.fields, &options),
                _ => class::expand(input, &data.fields, &options),
            }
        }
        Data::Enum(data) => {
            let options = Options::read(&input.attrs, Place::Enum)?;
            match options.flavour {
                Some(Flavour::Error) => enums::error(input, data, &options),
                _ => enums::plain(input, data, &options),
            }
        }
        Data::Union(_) => unreachable!("`attribute` refuses a union"),
    }
}
