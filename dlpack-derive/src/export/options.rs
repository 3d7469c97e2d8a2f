//! The arguments of `#[export(...)]`, wherever it is written.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Expr, LitStr, Meta, Path, Result, Token, Type, parse_quote};

/// What `#[export]` on a type's parts is renamed to, for the derive.
pub(super) const HELPER: &str = "dlpack_export";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Function,
    Constant,
    Impl,
    Method,
    Struct,
    Enum,
    Variant,
    RecordField,
    OtherField,
}

impl Place {
    /// What a message calls it, and its keys.
    fn terms(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Function => ("a function", &["name", "default", "crate"]),
            Self::Constant => ("a constant", &["name", "crate"]),
            Self::Impl => ("an `impl` block", &["crate"]),
            Self::Method => (
                "a method",
                &["name", "default", "property", "len", "save", "load", "skip"],
            ),
            Self::Struct => ("a struct", &["record", "name", "crate"]),
            Self::Enum => ("an enum", &["error", "name", "crate"]),
            Self::Variant => ("a variant", &["name"]),
            Self::RecordField => ("a record's field", &["name", "default"]),
            Self::OtherField => ("this field", &["name", "skip"]),
        }
    }
}

/// What makes an item more than the usual one of its sort.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flavour {
    Record,
    Error,
    Property,
    Len,
    Save,
    Load,
    Skip,
}

pub(super) struct Options {
    pub(super) krate: Path,
    pub(super) name: Option<LitStr>,
    pub(super) flavour: Option<Flavour>,
    /// A field's.
    pub(super) default: Option<Expr>,
    /// Those of a function's parameters.
    pub(super) defaults: Vec<(Ident, Expr)>,
    /// The types that each type parameter stands for.
    pub(super) dtypes: Vec<(Ident, Vec<Type>)>,
}

pub(super) fn is_export(attribute: &Attribute) -> bool {
    let last = attribute.path().segments.last();
    last.is_some_and(|it| it.ident == "export" || it.ident == HELPER)
}

impl Options {
    pub(super) fn read(attributes: &[Attribute], place: Place) -> Result<Self> {
        let mut options = Self {
            krate: parse_quote!(::dlpack_core),
            name: None,
            flavour: None,
            default: None,
            defaults: Vec::new(),
            dtypes: Vec::new(),
        };
        let mut seen = Vec::new();
        let has_arguments = |it: &&Attribute| is_export(it) && !matches!(it.meta, Meta::Path(_));
        for attribute in attributes.iter().filter(has_arguments) {
            attribute.parse_nested_meta(|meta| {
                let key = meta.path.to_token_stream().to_string();
                if seen.contains(&key) {
                    return Err(meta.error(format_args!("`{key}` is given twice")));
                }
                options.read_key(&key, &meta, place)?;
                seen.push(key);
                Ok(())
            })?;
        }
        Ok(options)
    }

    /// The path to the runtime in a type's own attribute. The derive reports any mistake in that.
    pub(super) fn crate_in(attribute: &Attribute) -> Path {
        let tokens = attribute.meta.require_list().map(|it| &it.tokens).ok();
        let path = crate::attributes::crate_path(&[parse_quote!(#[dlpack(#tokens)])]);
        parse_quote!(#path)
    }

    fn read_key(&mut self, key: &str, meta: &ParseNestedMeta<'_>, place: Place) -> Result<()> {
        let (noun, keys) = place.terms();
        let is_function = matches!(place, Place::Function | Place::Method);
        if is_function && key.starts_with(char::is_uppercase) && meta.input.peek(Token![=]) {
            return self.read_dtypes(meta);
        }
        if !keys.contains(&key) {
            let expected = keys.join("`, `");
            let message = format!(
                "`{key}` is no argument of `#[export]` on {noun}; expected one of `{expected}`"
            );
            return Err(Error::new_spanned(&meta.path, message));
        }
        let flavour = match key {
            "record" => Flavour::Record,
            "error" => Flavour::Error,
            "property" => Flavour::Property,
            "len" => Flavour::Len,
            "save" => Flavour::Save,
            "load" => Flavour::Load,
            "skip" => Flavour::Skip,
            _ => return self.read_value(key, meta, is_function),
        };
        match self.flavour.replace(flavour) {
            Some(_) => {
                Err(meta.error("expected only one of `property`, `len`, `save`, `load` and `skip`"))
            }
            None => Ok(()),
        }
    }

    fn read_value(
        &mut self,
        key: &str,
        meta: &ParseNestedMeta<'_>,
        is_function: bool,
    ) -> Result<()> {
        let example = match key {
            "default" if is_function => "default(parameter = value)",
            "default" => "default = value",
            "name" => "name = \"other_name\"",
            _ => "crate = path",
        };
        let is_list = key == "default" && is_function;
        let is_well_formed = if is_list {
            meta.input.peek(syn::token::Paren)
        } else {
            meta.input.peek(Token![=])
        };
        if !is_well_formed {
            return Err(meta.error(format_args!("expected `{example}`")));
        }
        match key {
            _ if is_list => meta.parse_nested_meta(|it| {
                let name = it.path.require_ident()?.clone();
                if self.defaults.iter().any(|(earlier, _)| *earlier == name) {
                    return Err(it.error(format_args!("`{name}` is given twice")));
                }
                self.defaults.push((name, it.value()?.parse()?));
                Ok(())
            })?,
            "default" => self.default = Some(meta.value()?.parse()?),
            "name" => self.name = Some(meta.value()?.parse()?),
            _ => self.krate = meta.value()?.parse()?,
        }
        Ok(())
    }

    fn read_dtypes(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let (name, value) = (meta.path.require_ident()?, meta.value()?);
        let expected = format!("expected a list of element types, as in `{name} = [f32, f64]`");
        if !value.peek(syn::token::Bracket) {
            return Err(value.error(expected));
        }
        let list;
        syn::bracketed!(list in value);
        let types = list.parse_terminated(<Type as syn::parse::Parse>::parse, Token![,])?;
        if types.is_empty() {
            return Err(Error::new(name.span(), expected));
        }
        self.dtypes
            .push((name.clone(), types.into_iter().collect()));
        Ok(())
    }
}
