//! Python: a typed ctypes package that needs only the standard library.

mod arrays;
mod call;
mod cell;
mod converter;
mod definition;
mod distribution;
mod docstring;
mod exported;
mod layout;
mod names;
mod package;
mod platform_tag;
mod pyproject;
mod requirement;
mod value;
mod version;
mod wrapper;

use std::borrow::Cow;
use std::collections::HashSet;

use askama::Template;

pub(crate) use self::distribution::Distribution;
pub(crate) use self::layout::{default_module, is_bytecode};
pub(crate) use self::package::wheels;
use super::block::{Block, Form};
use super::clash::{self, Item, escaped, unescaped};
use super::comment::{Style, member_doc};
use super::packaging::{Job, Packed};
use super::{Backend, Language, Options, Reply, banner, render};
use crate::base::error::Result;
use crate::model::interface::{Interface, Status};
use crate::model::{Constant, Model, Primitive, Type};

pub(super) const LANGUAGE: Language = Language {
    name: "python",
    backend: &Python,
    extensions: &["py", "pyi", "pyx"],
    render_region: |block| render(&Region { block }),
};

/// Hand-written modules that go into the package, by file name.
const HELPERS: &[(&str, &str)] = helpers! {
    "python":
    "_aliasing.py",
    "_annotations.py",
    "_arrays.py",
    "_backing.py",
    "_buffers.py",
    "_c_arrays.py",
    "_c_callbacks.py",
    "_calls.py",
    "_cells.py",
    "_claims.py",
    "_consumers.py",
    "_converters.py",
    "_cpython.py",
    "_current_stream.py",
    "_deferred.py",
    "_deprecation.py",
    "_devices.py",
    "_elements.py",
    "_enums.py",
    "_errors.py",
    "_exported.py",
    "_exports.py",
    "_handles.py",
    "_holding.py",
    "_imports.py",
    "_lending.py",
    "_loading.py",
    "_memory.py",
    "_metadata.py",
    "_numbers.py",
    "_objects.py",
    "_overlap.py",
    "_owner.py",
    "_pointers.py",
    "_producers.py",
    "_read_only.py",
    "_streams.py",
    "_tensor.py",
    "_tensor_arguments.py",
    "_text.py",
    "_types.py",
};

const REQUIRES_PYTHON: &str = ">=3.10";

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif \
    else except finally for from global if import in is lambda nonlocal not or pass raise return try \
    while with yield";
/// The names that the generated module uses itself.
const RESERVED: &str = "bool bytes ctypes dict enum float int object str typing";
/// What an enum's members must not hide.
const ENUM_ATTRIBUTES: &str = "bit_count bit_length bound classmethod conjugate denominator \
    from_bytes from_name from_short_name imag mro name numerator property real short_name to_bytes value";
/// What the package takes from the helpers.
const HELPER_EXPORTS: &str = "DType Device Tensor from_buffer from_dlpack from_legacy_raw \
    from_pointer from_raw lend sweep tensor_pointer";
/// The standard modules that are loaded before a package is, or that `_abi.py` needs.
const ABI_MODULES: &str = "abc atexit builtins codecs collections contextlib copyreg encodings \
    errno faulthandler functools gc genericpath importlib io itertools keyword linecache marshal \
    ntpath operator os posix posixpath pwd re reprlib runpy site stat struct sys sysconfig \
    threading time types warnings zipimport";
/// The modules that the helpers need as well.
const HELPER_MODULES: &str = "annotationlib array ast copy dataclasses dis inspect math mmap \
    opcode pathlib token tokenize weakref numpy";

struct Python;

#[derive(Template)]
#[template(path = "python/abi.py.j2", escape = "none")]
struct Abi<'a> {
    model: &'a Model,
}

#[derive(Template)]
#[template(path = "python/init.py.j2", escape = "none")]
struct Init<'a> {
    model: &'a Model,
    helpers: bool,
}

#[derive(Template)]
#[template(path = "python/convention.py.j2", escape = "none")]
struct Convention<'a> {
    model: &'a Model,
    statuses: Vec<Status>,
}

#[derive(Template)]
#[template(path = "python/pyproject.toml.j2", escape = "none")]
struct Project<'a> {
    model: &'a Model,
    package: &'a str,
}

#[derive(Template)]
#[template(path = "python/region.py.j2", escape = "none")]
struct Region<'a> {
    block: &'a Block,
}

impl Backend for Python {
    fn wrap(
        &self,
        model: &Model,
        interface: &Interface,
        options: &Options,
    ) -> Result<Option<Reply>> {
        let mut reply = self.generate(model, options)?;
        wrapper::add(
            &mut reply,
            interface,
            &package_of(model, options)?,
            arrays::setting(options)?,
        )?;
        Ok(Some(reply))
    }

    fn wraps_plain(&self) -> bool {
        true
    }

    fn pack(&self, job: &Job<'_>) -> Result<Option<Packed>> {
        wheels(job, None).map(Some)
    }

    fn project_file(&self) -> Option<&'static str> {
        Some(pyproject::FILE_NAME)
    }

    fn generate(&self, model: &Model, options: &Options) -> Result<Reply> {
        options.allow_only("python", &["namespace", "arrays"])?;
        let model = &*without_clashes(model, options.helpers);
        let package = &package_of(model, options)?;
        let folder = package.replace('.', "/");
        let first_line = format!("# {}\n", banner(model));
        let mut reply = Reply::default();
        let mut add = |file: &str, text| reply.add(format!("{folder}/{file}"), text);
        add(
            "__init__.py",
            render(&Init {
                model,
                helpers: options.helpers,
            })?,
        );
        add("_abi.py", render(&Abi { model })?);
        let shared = [("_frameworks.py", dlpack_convention::FRAMEWORKS_PY)];
        for (file, text) in HELPERS.iter().chain(&shared).filter(|_| options.helpers) {
            add(file, format!("{first_line}\n{text}"));
        }
        if options.helpers {
            let statuses = Status::all();
            add("_convention.py", render(&Convention { model, statuses })?);
        }
        add("py.typed", first_line);
        if options.build_files {
            reply.add("pyproject.toml", render(&Project { model, package })?);
        }
        Ok(reply)
    }
}

fn package_of(model: &Model, options: &Options) -> Result<String> {
    let package = options.namespace_or(&format!("{}_ctypes", model.name), name)?;
    Ok(unshadowing(package, options.helpers))
}

/// A package's name that hides no module which the package needs.
fn unshadowing(mut package: String, has_helpers: bool) -> String {
    let root = package.split('.').next().unwrap_or_default();
    if clash::is_used(root, &[(true, ABI_MODULES), (has_helpers, HELPER_MODULES)]) {
        package.insert(root.len(), '_');
    }
    package
}

fn without_clashes(model: &Model, has_helpers: bool) -> Cow<'_, Model> {
    let globals = [
        (!model.enums.is_empty(), "isinstance"),
        (model.dtypes.is_some(), "SCALAR_DTYPES"),
        (has_helpers, HELPER_EXPORTS),
    ];
    let predicates: HashSet<&str> = (model.enums.iter())
        .flat_map(|item| {
            let is_predicate = |name: &&str| {
                item.facts
                    .iter()
                    .any(|it| name.strip_prefix("is_") == Some(&it.cased.snake))
            };
            item.members
                .iter()
                .map(|it| it.name.as_str())
                .filter(is_predicate)
        })
        .collect();
    clash::avoiding(model, |item, name| match item {
        Item::Member => predicates.contains(name),
        Item::Field | Item::Parameter => false,
        Item::Constant | Item::Enum if clash::is_among(name, "classmethod property") => {
            // Only the enums that come after it need the decorator.
            model.enums.last().is_some_and(|last| last.name != name)
        }
        _ => clash::is_used(name, &globals),
    })
}

fn doc(text: &str, indent: usize) -> String {
    const STYLE: Style = Style {
        width: 88,
        escape: |word| word.replace('\\', "\\\\").replace('"', "\\\""),
        code: ("`", "`"),
        short: ("\"\"\"", "\"\"\""),
        long: ("\"\"\"", "", "\"\"\""),
    };
    let comment = STYLE.comment(text, indent);
    // Formatters put a docstring of one line on one line, however long that makes it.
    match comment.lines().collect::<Vec<_>>()[..] {
        [open, line, _] => format!("{open}{}\"\"\"", line.trim_start()),
        _ => comment,
    }
}

fn name(text: &str) -> String {
    escaped(&escaped(text, KEYWORDS), RESERVED)
}

fn member_name(text: &str) -> String {
    escaped(&name(text), ENUM_ATTRIBUTES)
}

/// What `import *` takes, in the order that linters expect: constants, then classes.
fn exports(model: &Model) -> Vec<String> {
    let mut names: Vec<String> = (model.constants.iter().map(|it| &it.name))
        .chain(model.enums.iter().map(|it| &it.name))
        .chain(model.structs.iter().map(|it| &it.name))
        .chain(model.functions.iter().map(|it| &it.name))
        .map(|text| name(text))
        .chain(model.dtypes.iter().map(|_| "SCALAR_DTYPES".into()))
        .collect();
    names.sort_by_cached_key(|text| (text.to_ascii_uppercase() != *text, text.clone()));
    names
}

fn value(constant: &Constant) -> String {
    constant
        .bit
        .map_or_else(|| constant.value.to_string(), |bit| format!("1 << {bit}"))
}

fn primitive(primitive: &Primitive) -> String {
    let word = match primitive {
        Primitive::F32 => "float".into(),
        Primitive::F64 => "double".into(),
        Primitive::Usize => "size_t".into(),
        Primitive::CChar => "char".into(),
        Primitive::CInt => "int".into(),
        sized => sized.to_string().replace('i', "int").replace('u', "uint"),
    };
    format!("ctypes.c_{word}")
}

fn is_text(ty: &Type) -> bool {
    matches!(ty, Type::Pointer { to, mutable: false } if **to == Type::Primitive { name: Primitive::CChar })
}

/// The expression for a type, or with `subscript`, the way that an annotation names it.
fn ctype(ty: &Type, subscript: bool) -> String {
    match ty {
        Type::Void => "None".into(),
        Type::Primitive { name } | Type::Enum { storage: name, .. } => primitive(name),
        Type::Struct { name: text } | Type::Function { name: text, .. } => name(text),
        Type::Array { of, length } => format!("{} * {length}", primitive(of)),
        Type::Pointer { to, .. } if **to == Type::Void => "ctypes.c_void_p".into(),
        Type::Pointer { .. } if is_text(ty) => "ctypes.c_char_p".into(),
        Type::Pointer { to, .. } if subscript => format!("ctypes._Pointer[{}]", ctype(to, true)),
        Type::Pointer { to, .. } => format!("ctypes.POINTER({})", ctype(to, false)),
    }
}

/// What reading a field of this type gives.
fn annotation(ty: &Type) -> String {
    match ty {
        Type::Primitive {
            name: Primitive::F32 | Primitive::F64,
        } => "float".into(),
        Type::Primitive {
            name: Primitive::CChar,
        }
        | Type::Array {
            of: Primitive::CChar,
            ..
        } => "bytes".into(),
        Type::Primitive { .. } | Type::Enum { .. } => "int".into(),
        Type::Array { of, .. } => format!("ctypes.Array[{}]", primitive(of)),
        Type::Function { .. } => "typing.Any".into(),
        Type::Pointer { to, .. } if **to == Type::Void => "int | None".into(),
        Type::Pointer { .. } if is_text(ty) => "bytes | None".into(),
        _ => ctype(ty, true),
    }
}
