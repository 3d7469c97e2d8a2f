//! Checks the names, the types and the values in a library's descriptions.
//!
//! The file may come from anywhere, so nothing that goes into generated code is trusted.

use std::collections::{HashMap, HashSet};

use super::format::{self, Item, Kind, Member, Record};
use crate::base::document::Identifier;
use crate::base::error::{Problem, Problems};
use crate::base::limits::NAME_BYTES;
use crate::base::text::quoted;
use crate::model::interface::{Dtype, Literal, Notes, Scalar, TensorType, Value};
use crate::model::{Cased, Model};
use crate::spec::prose;

pub(super) struct Checker<'a> {
    file: &'a str,
    model: &'a Model,
    enums: HashMap<&'a str, &'a [Member]>,
    classes: HashSet<&'a str>,
    records: HashSet<&'a str>,
    errors: HashSet<&'a str>,
    pub(super) problems: Problems,
}

pub(super) fn notes(described: &format::Notes) -> Notes {
    Notes {
        blocks: prose::blocks(&described.doc),
        deprecated: described.deprecated.as_deref().map(prose::one_line),
        is_hidden: described.is_hidden,
    }
}

impl<'a> Checker<'a> {
    pub(super) fn new(file: &'a str, model: &'a Model, records: &'a [Record]) -> Self {
        let items = || {
            records
                .iter()
                .map(|it| (it.item.name.as_str(), &it.item.kind))
        };
        let names =
            |wanted: fn(&Kind) -> bool| items().filter(|it| wanted(it.1)).map(|it| it.0).collect();
        let enums = items().filter_map(|(name, kind)| match kind {
            Kind::Enum { members } => Some((name, &members[..])),
            _ => None,
        });
        Self {
            file,
            model,
            enums: enums.collect(),
            classes: names(|kind| matches!(kind, Kind::Class)),
            records: names(|kind| matches!(kind, Kind::Record { .. })),
            errors: names(|kind| matches!(kind, Kind::Error { .. })),
            problems: Problems::default(),
        }
    }

    pub(super) fn fault(&mut self, message: String) {
        (self.problems).push(Problem::new(format!("{}: {message}", self.file)));
    }

    fn expect_described(&mut self, is_described: bool, name: &str) {
        if !is_described {
            self.fault(format!(
                "it uses the type {}, but does not describe it",
                quoted(name)
            ));
        }
    }

    pub(super) fn error_name(&mut self, name: &str) -> String {
        self.expect_described(self.errors.contains(name), name);
        name.into()
    }

    /// One type for those of a function's instances, which differ only in their dtypes. Those are
    /// named, and there is a fault for each type that does not exist.
    pub(super) fn value(&mut self, instances: &[Value]) -> Value {
        let mut instances = instances.to_vec();
        instances.iter_mut().for_each(|it| self.complete(it));
        let merged = instances.into_iter().reduce(|mut all, mut next| {
            add_dtypes(&mut all, &mut next);
            all
        });
        merged.unwrap_or_else(|| {
            self.fault("it has a parameter with no type".into());
            Value::Text
        })
    }

    fn complete(&mut self, ty: &mut Value) {
        match ty {
            Value::Enum { name } => {
                self.expect_described(self.enums.contains_key(name.as_str()), name)
            }
            Value::Handle { name, .. } => {
                self.expect_described(self.classes.contains(name.as_str()), name)
            }
            Value::Record { name } => {
                self.expect_described(self.records.contains(name.as_str()), name)
            }
            Value::Tensor(tensor) | Value::View { of: tensor } => {
                tensor.dtypes.clear();
                (tensor.dtype.iter_mut()).for_each(|it| it.name = self.dtype_name(it));
            }
            _ => ty.parts_mut().into_iter().for_each(|it| self.complete(it)),
        }
    }

    /// The value of a constant or a default of `owner`.
    pub(super) fn literal(&mut self, owner: &str, ty: &Value, value: &format::Literal) -> Literal {
        let literal = match (ty.required(), value) {
            (_, format::Literal::Null) => {
                matches!(ty, Value::Optional { .. }).then_some(Literal::None)
            }
            (Value::Text | Value::Path, format::Literal::String(text)) => Some(Literal::Text {
                value: text.clone(),
            }),
            (Value::Scalar { name }, _) => scalar_literal(*name, value),
            (Value::Enum { name }, _) => {
                let mut members = self.enums.get(name.as_str()).copied().into_iter().flatten();
                let member = members.find(|it| value.as_i64() == Some(it.value.into()));
                member.map(|it| Literal::Variant {
                    cased: Cased::new(&it.name),
                })
            }
            _ => None,
        };
        literal.unwrap_or_else(|| {
            self.fault(format!("the value of {} is not of its type", quoted(owner)));
            Literal::None
        })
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
    pub(super) fn name(&mut self, name: &str) -> Cased {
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
    pub(super) fn type_name(&mut self, name: &str) -> Cased {
        let is_met =
            Identifier::accepts(name) && name.starts_with(|it: char| it.is_ascii_uppercase());
        self.expect(is_met, "a type's name such as `KdTree`", name);
        Cased::new(name)
    }

    pub(super) fn library_name(&mut self, name: &str) -> Cased {
        let cased = self.name(name);
        self.expect(
            !is_ours(&cased, self.model),
            "a crate's name that the tensor helpers do not have",
            name,
        );
        cased
    }

    /// The item's symbol with that `prefix`.
    pub(super) fn symbol(&mut self, prefix: &str, Item { symbol, .. }: &Item) -> String {
        self.expect(is_word(symbol), "a C identifier as a symbol", symbol);
        format!("{prefix}{symbol}")
    }

    pub(super) fn version(&mut self, version: &str) -> String {
        self.expect(is_version(version), "a version such as `1.2.3`", version);
        version.into()
    }

    /// Faults names in `scope` that some language's case would make the same.
    pub(super) fn distinct<'n>(
        &mut self,
        scope: &str,
        names: impl Iterator<Item = (&'n String, &'n Cased)>,
    ) {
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

/// Notes each dtype in `next` that differs from the one in the same place of `all`.
fn add_dtypes(all: &mut Value, next: &mut Value) {
    match (all, next) {
        (
            Value::Tensor(all) | Value::View { of: all },
            Value::Tensor(next) | Value::View { of: next },
        ) => {
            let TensorType { dtype, dtypes, .. } = all;
            if *dtype != next.dtype {
                dtypes.extend(dtype.take());
                dtypes.extend(next.dtype.take().filter(|it| !dtypes.contains(it)));
            }
        }
        (all, next) => {
            for (all, next) in all.parts_mut().into_iter().zip(next.parts_mut()) {
                add_dtypes(all, next);
            }
        }
    }
}

fn scalar_literal(scalar: Scalar, value: &format::Literal) -> Option<Literal> {
    let bits = 8 * scalar.fixed_size().unwrap_or(8);
    let integer = |range: std::ops::Range<i128>| {
        let number = value
            .as_number()?
            .as_i128()
            .filter(|it| range.contains(it))?;
        Some(Literal::Integer {
            value: number.to_string(),
        })
    };
    match scalar {
        Scalar::Bool => Some(Literal::Bool {
            value: value.as_bool()?,
        }),
        Scalar::F32 => Some(Literal::Float {
            value: format!("{:?}", f32::from_bits(value.as_u64()?.try_into().ok()?)),
        }),
        Scalar::F64 => Some(Literal::Float {
            value: format!("{:?}", f64::from_bits(value.as_u64()?)),
        }),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 | Scalar::Isize => {
            integer(-(1 << (bits - 1))..1 << (bits - 1))
        }
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 | Scalar::Usize => {
            integer(0..1 << bits)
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
