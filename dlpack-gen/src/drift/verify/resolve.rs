//! Follows a header's typedefs, and recognises the spec's types among them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::declarations::{CType, Declarations, Definition, Kind, is_invented};
use super::places::Places;
use crate::base::limits::NESTING;
use crate::drift::observed::{Signature, Ty, Width};
use crate::model::Model;

/// The most parts in one resolved type: typedefs can double it at every level.
const PARTS: usize = 1024;

/// The types of one pass.
pub(super) struct Types<'a> {
    declarations: &'a Declarations,
    /// For each definition that is one of the spec's types: its name here, and in the spec.
    recognised: HashMap<&'a str, (&'a str, &'a str)>,
    /// The header's name for each definition that bindgen renamed, as it does a nested one.
    spellings: HashMap<&'a str, &'a str>,
}

impl<'a> Types<'a> {
    pub(super) fn new(
        declarations: &'a Declarations,
        model: &'a Model,
        places: &mut Places,
    ) -> Self {
        let spelled = |(name, it): (&'a String, &Definition)| {
            Some((
                name.as_str(),
                places.inner_name(name, it.location.as_ref()?)?,
            ))
        };
        let spellings: HashMap<_, _> = declarations.types.iter().filter_map(spelled).collect();
        let renamed: BTreeMap<_, _> = (declarations.types.keys())
            .filter_map(|name| Some((*spellings.get(name.as_str())?, name)))
            .collect();
        let mut types = Self {
            declarations,
            recognised: HashMap::new(),
            spellings,
        };
        let enums = model.enums.iter().map(|it| (&it.name, &it.former_names));
        let structs = model.structs.iter().map(|it| (&it.name, &it.former_names));
        let functions = model
            .functions
            .iter()
            .map(|it| (&it.name, &it.former_names));
        for (item, former) in enums.chain(structs).chain(functions) {
            for name in std::iter::once(item).chain(former) {
                let declared = declarations.types.contains_key(name).then_some(name);
                if let Some(declared) = declared.or_else(|| renamed.get(name.as_str()).copied()) {
                    let definition = types.definition(declared);
                    types.recognised.entry(definition).or_insert((name, item));
                }
            }
        }
        types
    }

    /// The struct, enum or function type that a chain of typedefs leads to, or else `name` itself.
    pub(super) fn definition(&self, name: &'a str) -> &'a str {
        let mut last = name;
        for _ in 0..NESTING {
            match self.kind(last) {
                Some(Kind::Alias(CType::Named(next))) => last = next,
                Some(Kind::Alias(CType::Function { .. })) => return last,
                Some(Kind::Alias(_)) | None => break,
                Some(_) => return last,
            }
        }
        name
    }

    pub(super) fn kind(&self, name: &str) -> Option<&'a Kind> {
        self.declarations.types.get(name).map(|it| &it.kind)
    }

    /// What the header calls a definition, and the spec's name for it.
    pub(super) fn names(&self, definition: &'a str) -> (&'a str, Option<&'a str>) {
        let recognised = self.recognised.get(definition);
        let written = self.spellings.get(definition).unwrap_or(&definition);
        recognised.map_or((written, None), |(name, item)| (name, Some(item)))
    }

    /// The name of the first member of a type, however deep in members without a name.
    pub(super) fn first_member(&self, mut definition: &'a str) -> Option<&'a str> {
        for _ in 0..NESTING {
            let (Kind::Struct(aggregate) | Kind::Union(aggregate)) = self.kind(definition)? else {
                let mut values = self.declarations.values.iter();
                return Some(&values.find(|it| it.of.as_deref() == Some(definition))?.name);
            };
            match aggregate.fields.first()? {
                (name, CType::Named(inner), _) if is_invented(name) => definition = inner,
                (name, ..) => return Some(name),
            }
        }
        None
    }

    /// A type without a name, as the header starts it: `union { width, ... }`.
    fn sketch(&self, keyword: &str, definition: &'a str) -> String {
        match self.first_member(definition) {
            Some(first) => format!("{keyword} {{ {first}, ... }}"),
            None => format!("{keyword} {{ ... }}"),
        }
    }

    pub(super) fn resolve(&self, ty: &'a CType) -> Ty {
        self.nested(ty, 2 * NESTING, &mut { PARTS })
    }

    pub(super) fn resolve_name(&self, name: &'a str) -> Ty {
        self.named(self.definition(name), |ty| self.resolve(ty))
    }

    fn nested(&self, ty: &'a CType, levels: usize, parts: &mut usize) -> Ty {
        if levels == 0 || *parts == 0 {
            return Ty::Other("...".into());
        }
        *parts -= 1;
        let mut inner = |ty| self.nested(ty, levels - 1, parts);
        match ty {
            CType::Named(name) => self.named(self.definition(name), inner),
            CType::Other(words) => Ty::Other(words.clone()),
            CType::Void => Ty::Void,
            CType::Int { bytes, signed } => Ty::Int {
                width: bytes.map_or(Width::Pointer, Width::Bytes),
                signed: *signed,
            },
            CType::Float(bytes) => Ty::Float { bytes: *bytes },
            CType::Pointer { to, mutable } => Ty::Pointer {
                to: inner(to).into(),
                mutable: Some(*mutable),
            },
            CType::Array(of, length) => Ty::Array {
                of: inner(of).into(),
                length: *length,
            },
            CType::Function {
                parameters,
                returns,
                oddity,
            } => Ty::Function {
                item: None,
                signature: Some(Arc::new(Signature {
                    parameters: (parameters.iter())
                        .map(|(name, ty)| (name.clone(), inner(ty)))
                        .collect(),
                    returns: inner(returns),
                    oddity: oddity.clone(),
                })),
            },
        }
    }

    fn named(&self, definition: &'a str, mut inner: impl FnMut(&'a CType) -> Ty) -> Ty {
        let (name, item) = self.names(definition);
        let written = match self.kind(definition) {
            Some(Kind::Enum { .. }) if is_invented(name) => self.sketch("enum", definition),
            _ => name.to_owned(),
        };
        let item = item.map(String::from);
        let (underlying, is_enum, fixed) = match self.kind(definition) {
            Some(Kind::Enum { storage, fixed }) => (inner(storage), true, *fixed),
            Some(Kind::Alias(ty)) => (inner(ty), item.is_some(), true),
            Some(Kind::Struct(_) | Kind::Opaque) if !is_invented(name) => {
                return Ty::Struct { written, item };
            }
            Some(Kind::Struct(_)) => return Ty::Other(self.sketch("struct", definition)),
            Some(Kind::Union(_)) if is_invented(name) => {
                return Ty::Other(self.sketch("union", definition));
            }
            Some(Kind::Union(_)) => return Ty::Other(format!("union {written}")),
            _ => return Ty::Other("a type without a name".into()),
        };
        match underlying {
            Ty::Int { width, signed } if is_enum => Ty::Enum {
                written,
                item,
                bytes: match width {
                    Width::Bytes(bytes) => Some(bytes),
                    Width::Pointer => Some(self.declarations.pointer_size),
                },
                signed: signed.filter(|_| fixed),
                closed: false,
            },
            // A typedef that the spec lacks keeps its own name, under which `sync` adds it.
            Ty::Function { signature, .. } => Ty::Function {
                item: item.or(Some(written)),
                signature,
            },
            other => other,
        }
    }
}
