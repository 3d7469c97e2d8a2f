//! Reads the items in bindgen's output.

use std::collections::HashMap;

use quote::ToTokens;
use syn::{Expr, FnArg, ForeignItem, ImplItem, Item, Lit, Stmt, UseTree};

use super::clang::{PROBE, Translation};
use super::types::{c_type, declared_function, integer, last_name};
use crate::base::limits::HEADER_DECLARATIONS;
use crate::drift::verify::declarations::{
    Aggregate, CType, Declarations, Definition, Kind, Location, Value,
};
use crate::model::Target;

pub(super) fn declarations(
    translation: &Translation,
    target: &Target,
) -> Result<Declarations, String> {
    let file = syn::parse_file(&translation.rust)
        .map_err(|cause| format!("bindgen's output for it is not Rust: {cause}"))?;
    let mut reader = Reader {
        translation,
        target,
        measures: HashMap::new(),
        probes: HashMap::new(),
        bit_fields: file.items.iter().flat_map(bit_fields).collect(),
    };
    let constants = || {
        file.items.iter().filter_map(|item| match item {
            Item::Const(constant) => Some(constant),
            _ => None,
        })
    };
    constants().for_each(|constant| reader.note(constant));
    let declarations = Declarations {
        values: constants().filter_map(|it| reader.value(it)).collect(),
        types: file
            .items
            .iter()
            .filter_map(|it| reader.definition(it))
            .collect(),
        functions: (file.items.iter().flat_map(|it| reader.functions(it))).collect(),
        pointer_size: target.pointer_size,
    };
    if declarations.values.len() + reader.measures.len() > HEADER_DECLARATIONS {
        return Err(format!(
            "it has more than the limit of {HEADER_DECLARATIONS} declarations"
        ));
    }
    Ok(declarations)
}

struct Reader<'a> {
    translation: &'a Translation,
    target: &'a Target,
    /// What clang measured, under the words of bindgen's assertions: `Size of DLTensor`.
    measures: HashMap<String, u64>,
    /// The values of macros.
    probes: HashMap<String, i64>,
    /// The first name in each run of bit-fields, by its constructor: `DLTensor::new_bitfield_1`.
    bit_fields: HashMap<String, String>,
}

impl Reader<'_> {
    /// Keeps what a probe or a block of layout assertions says.
    fn note(&mut self, constant: &syn::ItemConst) {
        if let Expr::Block(block) = &*constant.expr {
            self.measures
                .extend(block.block.stmts.iter().filter_map(measure));
        } else if let Some(name) = constant.ident.to_string().strip_prefix(PROBE) {
            self.probes
                .extend(integer(&constant.expr).map(|value| (name.into(), value)));
        }
    }

    fn value(&self, constant: &syn::ItemConst) -> Option<Value> {
        let Translation {
            locations,
            enums,
            macros,
            ..
        } = self.translation;
        let name = constant.ident.to_string();
        let of = match c_type(&constant.ty, self.target) {
            CType::Named(of) => Some(of),
            _ => None,
        };
        let value = match macros.contains(&name) && of.is_none() {
            true => *self.probes.get(&name)?,
            false => integer(&constant.expr).filter(|_| !name.starts_with(PROBE))?,
        };
        // An enumerator has no location of its own.
        let holder = of.as_ref().filter(|of| enums.contains(*of));
        let location = locations.get(&name).or_else(|| locations.get(holder?));
        Some(Value {
            location: location.cloned(),
            name,
            value,
            of,
        })
    }

    fn definition(&self, item: &Item) -> Option<(String, Definition)> {
        let (name, kind) = match item {
            Item::Struct(item) => (
                item.ident.to_string(),
                self.aggregate(&item.ident, &item.fields)
                    .map_or(Kind::Opaque, Kind::Struct),
            ),
            Item::Union(item) => (
                item.ident.to_string(),
                Kind::Union(
                    self.aggregate(&item.ident, &item.fields.named)
                        .unwrap_or_default(),
                ),
            ),
            Item::Type(item) => {
                let (name, ty) = (item.ident.to_string(), c_type(&item.ty, self.target));
                let fixed = last_name(&item.ty).is_some_and(|name| !name.starts_with("c_"));
                match self.translation.enums.contains(&name) {
                    true => (name, Kind::Enum { storage: ty, fixed }),
                    false => (name, Kind::Alias(ty)),
                }
            }
            // A typedef of an enum: `pub use self::Tag as Name;`.
            Item::Use(syn::ItemUse {
                tree: UseTree::Path(path),
                ..
            }) => match &*path.tree {
                UseTree::Rename(syn::UseRename { ident, rename, .. }) => (
                    rename.to_string(),
                    Kind::Alias(CType::Named(ident.to_string())),
                ),
                _ => return None,
            },
            _ => return None,
        };
        let location = self.translation.locations.get(&name).cloned();
        Some((name, Definition { kind, location }))
    }

    fn functions(&self, item: &Item) -> Vec<(String, CType, Location)> {
        let Item::ForeignMod(block) = item else {
            return Vec::new();
        };
        let function = |item: &ForeignItem| {
            let ForeignItem::Fn(syn::ForeignItemFn { attrs, sig, .. }) = item else {
                return None;
            };
            let name = sig.ident.to_string();
            let location = self.translation.locations.get(&name)?.clone();
            let mut ty = declared_function(&block.abi, sig, self.target);
            let Some(symbol) = attrs.iter().find_map(link_name) else {
                return Some((name, ty, location));
            };
            // bindgen puts `_` after a name that is a keyword in Rust.
            let name = name.trim_end_matches('_');
            if let CType::Function {
                oddity: oddity @ None,
                ..
            } = &mut ty
                && symbol.trim_matches(['\u{1}', '_']) != name.trim_matches('_')
            {
                *oddity = Some("mangled".into());
            }
            Some((name.into(), ty, location))
        };
        block.items.iter().filter_map(function).collect()
    }

    /// Nothing for a type that is declared and never defined.
    fn aggregate<'f>(
        &self,
        name: &syn::Ident,
        fields: impl IntoIterator<Item = &'f syn::Field>,
    ) -> Option<Aggregate> {
        let measure = |words: String| self.measures.get(&words).copied();
        let size = measure(format!("Size of {name}"))?;
        let field = |field: &syn::Field| {
            let field_name = field.ident.as_ref()?.to_string();
            let offset = measure(format!("Offset of field: {name}::{field_name}"));
            let is_filler = [
                "__bindgen_padding",
                "_bindgen_align",
                "_bitfield_align",
                "_address",
            ]
            .iter()
            .any(|filler| offset.is_none() && field_name.starts_with(filler));
            let unit = self.bit_fields.get(&format!("{name}::new{field_name}"));
            let written = unit.cloned().unwrap_or(field_name);
            (!is_filler).then(|| (written, c_type(&field.ty, self.target), offset))
        };
        Some(Aggregate {
            fields: fields.into_iter().filter_map(field).collect(),
            size: Some(size),
            align: measure(format!("Alignment of {name}")),
        })
    }
}

/// The symbol, where that is not the function's name.
fn link_name(attribute: &syn::Attribute) -> Option<String> {
    let pair = attribute.meta.require_name_value().ok()?;
    match &pair.value {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(symbol),
            ..
        }) if pair.path.is_ident("link_name") => Some(symbol.value()),
        _ => None,
    }
}

fn bit_fields(item: &Item) -> Vec<(String, String)> {
    let Item::Impl(block) = item else {
        return Vec::new();
    };
    let first_parameter = |item: &ImplItem| {
        let ImplItem::Fn(syn::ImplItemFn { sig, .. }) = item else {
            return None;
        };
        let FnArg::Typed(first) = sig.inputs.first()? else {
            return None;
        };
        let key = format!("{}::{}", last_name(&block.self_ty)?, sig.ident);
        Some((key, first.pat.to_token_stream().to_string()))
    };
    block.items.iter().filter_map(first_parameter).collect()
}

/// Reads `["Size of T"][size_of::<T>() - 48usize];`.
fn measure(statement: &Stmt) -> Option<(String, u64)> {
    let Stmt::Expr(Expr::Index(indexing), _) = statement else {
        return None;
    };
    let (Expr::Array(array), Expr::Binary(difference)) = (&*indexing.expr, &*indexing.index) else {
        return None;
    };
    let Expr::Lit(syn::ExprLit {
        lit: Lit::Str(words),
        ..
    }) = array.elems.first()?
    else {
        return None;
    };
    Some((words.value(), integer(&difference.right)?.try_into().ok()?))
}
