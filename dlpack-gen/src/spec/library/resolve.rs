//! Checks a library's descriptions against each other, and joins them.
//!
//! The file may come from anywhere, so nothing that goes into generated code is trusted.

use std::collections::{BTreeMap, HashMap, HashSet};

use dlpack_convention::symbol_prefix;

use super::format::{Item, Kind, Member, Record, Signature};
use crate::base::document::Identifier;
use crate::base::error::{Error, Problem, Problems, Result};
use crate::base::limits::NAME_BYTES;
use crate::base::text::{joined, quoted};
use crate::model::interface::{
    Access, Argument, CFunction, Callable, CallableKind, Checksum, Class, Convention, Dtype,
    Enumeration, Interface, Plan, Value, Variant,
};
use crate::model::{Cased, Model};
use crate::spec::prose::plain;

struct Resolver<'a> {
    file: &'a str,
    model: &'a Model,
    enums: HashSet<&'a str>,
    classes: HashSet<&'a str>,
    problems: Problems,
}

pub(super) fn interface(file: &str, mut records: Vec<Record>, model: &Model) -> Result<Interface> {
    records.sort_by(|one, other| one.item.name.cmp(&other.item.name));
    let (library, version) = the_library(file, &records)?;
    let names = |wanted: fn(&Kind) -> bool| {
        let items = records.iter().filter(|it| wanted(&it.item.kind));
        items.map(|it| it.item.name.as_str()).collect()
    };
    let mut resolver = Resolver {
        file,
        model,
        enums: names(|kind| matches!(kind, Kind::Enum { .. })),
        classes: names(|kind| matches!(kind, Kind::Class)),
        problems: Problems::default(),
    };

    let (mut enums, mut classes) = (Vec::new(), Vec::new());
    let mut by_owner = BTreeMap::<_, Vec<_>>::new();
    for Record { checksum, item } in &records {
        match &item.kind {
            Kind::Library { .. } => {}
            Kind::Enum { members } => enums.push(resolver.enumeration(item, members)),
            Kind::Class => classes.push(Class {
                name: item.name.clone(),
                cased: resolver.type_name(&item.name),
                doc: plain(&item.doc),
                release: resolver.symbol(symbol_prefix!(close), item),
                functions: Vec::new(),
            }),
            Kind::Function(signature) => (by_owner.entry(signature.owner.as_deref()).or_default())
                .extend(resolver.callable(item, signature, *checksum)),
        }
    }
    for class in &mut classes {
        class.functions = by_owner
            .remove(&Some(class.name.as_str()))
            .unwrap_or_default();
        (class.functions).sort_by_key(|it| it.kind != CallableKind::Constructor);
        resolver.distinct(
            &class.name,
            class.functions.iter().map(|it| (&it.name, &it.cased)),
        );
    }
    let functions = by_owner.remove(&None).unwrap_or_default();
    for owner in by_owner.into_keys().flatten() {
        resolver.fault(format!(
            "it has methods of {}, but no such struct",
            quoted(owner)
        ));
    }
    resolver.distinct(
        &library.name,
        functions.iter().map(|it| (&it.name, &it.cased)),
    );
    let types = enums.iter().map(|it| (&it.name, &it.cased));
    resolver.distinct(
        &library.name,
        types.chain(classes.iter().map(|it| (&it.name, &it.cased))),
    );

    let interface = Interface {
        name: library.name.clone(),
        cased: resolver.library_name(&library.name),
        version: resolver.version(version),
        doc: plain(&library.doc),
        convention: Convention::Export,
        enums,
        classes,
        functions,
        release_text: symbol_prefix!(release_text).to_owned() + &library.name,
        lookup: symbol_prefix!(lookup).to_owned() + &library.name,
        whole_message: symbol_prefix!(whole_message).to_owned() + &library.name,
    };
    resolver.problems.finish().map(|()| interface.with_plans())
}

/// What the one `library!()` wrote, and its version.
fn the_library<'a>(file: &str, records: &'a [Record]) -> Result<(&'a Item, &'a str)> {
    let libraries = Vec::from_iter(records.iter().filter_map(|it| match &it.item.kind {
        Kind::Library { version } => Some((&it.item, version.as_str())),
        _ => None,
    }));
    match libraries[..] {
        [only] => Ok(only),
        [] if records.is_empty() => Err(Error::new(format!(
            "{file} describes no exported functions"
        ))
        .help("put `#[export]` on each, and `dlpack_core::library!();` once in the crate")),
        [] => Err(
            Error::new(format!("{file} has exported items, but no `library!()`"))
                .help("put `dlpack_core::library!();` once in the crate"),
        ),
        _ => {
            let names = joined(
                libraries.iter().take(8).map(|(it, _)| quoted(&it.name)),
                ", ",
            );
            Err(
                Error::new(format!("{file} has a `library!()` in each of {names}")).help(
                    "keep the one in the `cdylib`; its dependencies' items are exported with it",
                ),
            )
        }
    }
}

impl Resolver<'_> {
    fn fault(&mut self, message: String) {
        (self.problems).push(Problem::new(format!("{}: {message}", self.file)));
    }

    fn enumeration(&mut self, item: &Item, members: &[Member]) -> Enumeration {
        let members = Vec::from_iter(members.iter().map(|member| Variant {
            name: member.name.clone(),
            cased: self.name(&member.name),
            doc: plain(&member.doc),
            value: member.value,
        }));
        self.distinct(&item.name, members.iter().map(|it| (&it.name, &it.cased)));
        if members.is_empty() {
            self.fault(format!("the enum {} has no variants", quoted(&item.name)));
        }
        Enumeration {
            name: item.name.clone(),
            cased: self.type_name(&item.name),
            doc: plain(&item.doc),
            members,
        }
    }

    fn callable(&mut self, item: &Item, signature: &Signature, checksum: u32) -> Option<Callable> {
        let parameters = Vec::from_iter(signature.parameters.iter().map(|parameter| Argument {
            name: parameter.name.clone(),
            cased: self.name(&parameter.name),
            ty: self.value(parameter.ty.clone()),
        }));
        self.distinct(
            &item.name,
            parameters.iter().map(|it| (&it.name, &it.cased)),
        );
        let returns = signature.returns.clone().map(|ty| self.value(ty));
        let is_owner = |ty: Option<&Value>, is_owned: bool| {
            matches!(ty, Some(Value::Handle { name, access })
                if Some(name) == signature.owner.as_ref() && (*access == Access::Own) == is_owned)
        };
        let receiver = parameters.first().filter(|first| first.name == "self");
        let kind = if is_owner(receiver.map(|it| &it.ty), false) {
            CallableKind::Method
        } else if item.name == "new" && is_owner(returns.as_ref(), true) {
            CallableKind::Constructor
        } else {
            CallableKind::Function
        };
        let c = CFunction::new(
            self.symbol(symbol_prefix!(function), item),
            &parameters,
            returns.as_ref(),
        );
        let c = c.map_err(|kind| self.fault(format!("{} has {kind}", quoted(&item.name))));
        Some(Callable {
            name: item.name.clone(),
            cased: self.name(&item.name),
            doc: plain(&item.doc),
            kind,
            parameters,
            returns,
            checksum: Some(Checksum {
                symbol: symbol_prefix!(checksum).to_owned() + &item.symbol,
                value: checksum,
            }),
            c: c.ok()?,
            plan: Plan::default(),
        })
    }

    /// The type with its dtypes named, and a fault for each enum or class that does not exist.
    fn value(&mut self, mut ty: Value) -> Value {
        self.complete(&mut ty);
        ty
    }

    fn complete(&mut self, ty: &mut Value) {
        let missing = |name: &str| {
            format!(
                "it uses the type {}, but does not describe it",
                quoted(name)
            )
        };
        match ty {
            Value::Enum { name } => {
                if !self.enums.contains(name.as_str()) {
                    self.fault(missing(name));
                }
            }
            Value::Handle { name, .. } => {
                if !self.classes.contains(name.as_str()) {
                    self.fault(missing(name));
                }
            }
            Value::Tensor(tensor) => {
                (tensor.dtype.iter_mut()).for_each(|it| it.name = self.dtype_name(it))
            }
            Value::Optional { of } => self.complete(of),
            Value::Tuple { items } => items.iter_mut().for_each(|item| self.complete(item)),
            Value::Scalar { .. } | Value::Text | Value::Stream => {}
        }
    }

    fn dtype_name(
        &self,
        Dtype {
            code, bits, lanes, ..
        }: &Dtype,
    ) -> String {
        let mut scalars = self.model.dtypes.iter().flat_map(|it| &it.scalars);
        match scalars.find(|it| (it.code.value, it.bits) == ((*code).into(), (*bits).into())) {
            Some(scalar) if *lanes == 1 => scalar.name.clone(),
            Some(scalar) => format!("{}x{lanes}", scalar.name),
            None => format!("dtype({code}, {bits}, {lanes})"),
        }
    }

    fn expect(&mut self, is_met: bool, expected: &str, found: &str) {
        if !is_met {
            self.fault(format!("expected {expected}, found {}", quoted(found)));
        }
    }

    /// Cased names have no underscore at either end, so a back end can add one to escape a keyword.
    fn name(&mut self, name: &str) -> Cased {
        let cased = Cased::new(name);
        let expected =
            format!("a name of at most {NAME_BYTES} ASCII letters, digits and underscores");
        self.expect(
            is_word(name) && Identifier::accepts(&cased.snake),
            &expected,
            name,
        );
        cased
    }

    /// Back ends spell a type as it is, so the name itself has no spare underscores.
    fn type_name(&mut self, name: &str) -> Cased {
        let is_met =
            Identifier::accepts(name) && name.starts_with(|it: char| it.is_ascii_uppercase());
        self.expect(is_met, "a type's name such as `KdTree`", name);
        Cased::new(name)
    }

    fn library_name(&mut self, name: &str) -> Cased {
        let cased = self.name(name);
        self.expect(
            !is_ours(&cased, self.model),
            "a crate's name that the tensor helpers do not have",
            name,
        );
        cased
    }

    /// The item's symbol with that `prefix`.
    fn symbol(&mut self, prefix: &str, Item { symbol, .. }: &Item) -> String {
        self.expect(is_word(symbol), "a C identifier as a symbol", symbol);
        format!("{prefix}{symbol}")
    }

    fn version(&mut self, version: &str) -> String {
        self.expect(is_version(version), "a version such as `1.2.3`", version);
        version.into()
    }

    /// Faults names in `scope` that some language's case would make the same.
    fn distinct<'a>(&mut self, scope: &str, names: impl Iterator<Item = (&'a String, &'a Cased)>) {
        let mut seen = HashMap::new();
        for (name, cased) in names {
            if let Some(other) = seen.insert(cased.pascal.to_ascii_lowercase(), name) {
                let [scope, other, name] = [scope, other, name].map(quoted);
                self.fault(match other == name {
                    true => format!("two crates export {name} in {scope}; rename one"),
                    false => format!(
                        "{other} and {name} in {scope} differ only in case or underscores, which \
                         other languages change; rename one"
                    ),
                });
            }
        }
    }
}

/// Whether a library of this name would clash with the tensor helpers.
pub(in crate::spec) fn is_ours(name: &Cased, model: &Model) -> bool {
    [&model.name, &format!("{}_ctypes", model.name)].contains(&&name.snake)
}

pub(in crate::spec) fn is_version(text: &str) -> bool {
    let is_part = |it: u8| it.is_ascii_alphanumeric() || b".+-".contains(&it);
    text.starts_with(|it: char| it.is_ascii_digit()) && text.bytes().all(is_part)
}

fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
