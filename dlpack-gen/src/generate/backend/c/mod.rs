//! C and C++: a header that can stand in for upstream's, or follow it.

mod cell;
mod cpp;
mod doxygen;
mod function;
mod library;
mod literal;
mod names;
mod package;
mod scope;
mod wrapper;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use askama::Template;

use super::block::{Block, Form};
use super::clash::{escaped, unescaped};
use super::comment::{Style, member_doc};
use super::packaging::{Job, Packed};
use super::{Backend, Language, Options, Reply, banner, render};
use crate::base::error::Result;
use crate::base::text::joined;
use crate::model::interface::{Interface, Status};
use crate::model::{
    Constant, Enum, Field, Function, Member, Model, Primitive, Struct, Type, Version, VersionPart,
};

pub(super) const LANGUAGE: Language = Language {
    name: "c",
    backend: &C,
    extensions: &[
        "h", "c", "hpp", "hh", "hxx", "cpp", "cc", "cxx", "cu", "cuh", "inc",
    ],
    render_region: |block| render(&Region { block }),
};

/// The name and the text of each file that goes beside the header, in the order of the names.
static HELPERS: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let statuses = Statuses {
        statuses: Status::all(),
    };
    let mut helpers = vec![("tensor/status.h", statuses.to_string() + "\n")];
    helpers.extend(
        FIXED_HELPERS
            .iter()
            .map(|&(name, text)| (name, text.into())),
    );
    helpers.sort();
    helpers
});
const FIXED_HELPERS: &[(&str, &str)] = helpers! {
    "c":
    "call.hpp",
    "cells.hpp",
    "compound.hpp",
    "path.hpp",
    "tensor.h",
    "tensor.hpp",
    "tensor/access.h",
    "tensor/call.h",
    "tensor/metadata.h",
    "tensor/ownership.h",
    "tensor/types.h",
    "view.hpp",
};
/// How the helpers include the header, whose name is the spec's to choose.
const HELPERS_INCLUDE: &str = "\"../dlpack.h\"";

/// The keywords of C and C++, and macros of the headers that we include.
const RESERVED: &str = "NULL alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char16_t char32_t char8_t class co_await co_return co_yield compl concept const const_cast \
    consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum \
    explicit export extern false float for friend goto if inline int int16_t int32_t int64_t int8_t \
    linux long mutable namespace new noexcept not not_eq nullptr offsetof operator or or_eq private \
    protected public register reinterpret_cast requires restrict return short signed size_t sizeof \
    static static_assert static_cast struct switch template this thread_local throw true try \
    typedef typeid typename typeof typeof_unqual uint16_t uint32_t uint64_t uint8_t union unix unsigned using \
    virtual void volatile wchar_t while xor xor_eq";
const LINE_WIDTH: usize = 100;

struct C;

/// The names of the types that need qualifying.
type Hidden<'a> = HashSet<&'a str>;

#[derive(Template)]
#[template(path = "c/abi.h.j2", escape = "none")]
struct Abi<'a> {
    model: &'a Model,
    /// What our own macros start with.
    prefix: String,
    anonymous: HashMap<&'a str, &'a Function>,
    types: HashSet<&'a str>,
    /// What every header has, so upstream's include guard covers it.
    first: Declarations<'a>,
    /// What came with or after the version macros, so their absence tells that it is missing.
    versioned: Option<(&'a Constant, Declarations<'a>)>,
}

struct Declarations<'a> {
    enums: Vec<&'a Enum>,
    structs: Vec<&'a Struct>,
    functions: Vec<&'a Function>,
}

#[derive(Template)]
#[template(path = "c/vendors.h.j2", escape = "none")]
struct Vendors<'a> {
    model: &'a Model,
    prefix: String,
    /// The main header's name, without its folder.
    sibling: &'a str,
}

#[derive(Template)]
#[template(path = "c/CMakeLists.txt.j2", escape = "none")]
struct Project<'a> {
    model: &'a Model,
    prefix: &'a str,
    headers: Vec<&'a str>,
}

#[derive(Template)]
#[template(path = "c/status.h.j2", escape = "none")]
struct Statuses {
    statuses: Vec<Status>,
}

#[derive(Template)]
#[template(path = "c/region.h.j2", escape = "none")]
struct Region<'a> {
    block: &'a Block,
}

impl Backend for C {
    fn wrap(
        &self,
        model: &Model,
        interface: &Interface,
        options: &Options,
    ) -> Result<Option<Reply>> {
        let mut reply = self.generate(model, options)?;
        let header = wrapper::Header::new(model, interface)?;
        let cpp = cpp::Wrapper { c: &header };
        reply.add(header.file_name(), render(&header)?);
        reply.add(format!("{}.hpp", interface.name), render(&cpp)?);
        Ok(Some(reply))
    }

    fn pack(&self, job: &Job<'_>) -> Result<Option<Packed>> {
        package::folders(job).map(Some)
    }

    fn generate(&self, model: &Model, options: &Options) -> Result<Reply> {
        options.allow_only("c", &[])?;
        let model = &*names::without_clashes(model, options.helpers);
        let path = &model.header.path;
        let sibling = path.rsplit('/').next().unwrap_or(path);
        let abi = Abi::new(model);
        let vendors = Vendors {
            model,
            prefix: abi.prefix.clone(),
            sibling,
        };
        let mut reply = Reply::default();
        reply.add(path, render(&abi)?);
        reply.add(
            format!("{}_ext.h", path.trim_end_matches(".h")),
            render(&vendors)?,
        );
        let folder = path.trim_end_matches(sibling);
        for (name, text) in HELPERS.iter().filter(|_| options.helpers) {
            let text = text.replace(HELPERS_INCLUDE, &format!("\"../{sibling}\""));
            reply.add(
                format!("{folder}{name}"),
                format!("/* {} */\n\n{text}", banner(model)),
            );
        }
        if options.build_files {
            let headers = reply.files.iter().map(|file| file.path.as_str()).collect();
            let project = render(&Project {
                model,
                prefix: &abi.prefix,
                headers,
            })?;
            reply.add("CMakeLists.txt", project);
        }
        Ok(reply)
    }
}

impl<'a> Declarations<'a> {
    fn since(model: &'a Model, wanted: impl Fn(Version) -> bool) -> Self {
        Self {
            enums: model.enums.iter().filter(|it| wanted(it.since)).collect(),
            structs: model.structs.iter().filter(|it| wanted(it.since)).collect(),
            functions: model
                .functions
                .iter()
                .filter(|it| wanted(it.since) && !it.anonymous)
                .collect(),
        }
    }
}

impl<'a> Abi<'a> {
    fn new(model: &'a Model) -> Self {
        let major = model.version_constant(VersionPart::Major);
        let is_versioned = |since| major.is_some_and(|major| since >= major.since);
        let anonymous = model.functions.iter().filter(|function| function.anonymous);
        Self {
            model,
            prefix: model.name.to_ascii_uppercase(),
            anonymous: anonymous
                .map(|function| (function.name.as_str(), function))
                .collect(),
            types: (model.enums.iter().map(|it| it.name.as_str()))
                .chain(model.structs.iter().map(|it| it.name.as_str()))
                .chain(model.functions.iter().map(|it| it.name.as_str()))
                .collect(),
            first: Declarations::since(model, |since| !is_versioned(since)),
            versioned: major.map(|major| (major, Declarations::since(model, is_versioned))),
        }
    }

    /// A struct's fields. In C++ a field hides a type of its name, so that type needs `::` there.
    fn fields<'s>(&self, item: &'s Struct) -> Vec<(&'s str, String)> {
        let names = item.fields.iter().map(|it| it.name.as_str());
        let hidden: Hidden<'_> = names.filter(|it| self.types.contains(it)).collect();
        let declare = |field: &'s Field| {
            let c = self.declare(&field.ty, &field.name, &Hidden::new());
            let cpp = (!hidden.is_empty()).then(|| self.declare(&field.ty, &field.name, &hidden));
            let text = match cpp.filter(|cpp| *cpp != c) {
                Some(cpp) => format!("#ifdef __cplusplus\n  {cpp};\n#else\n  {c};\n#endif"),
                None => format!("  {c};"),
            };
            (field.doc.as_str(), text)
        };
        item.fields.iter().map(declare).collect()
    }

    /// A field or a parameter.
    fn declare(&self, ty: &Type, declared: &str, hidden: &Hidden<'_>) -> String {
        let declared = name(declared);
        match ty {
            Type::Array { of, length } => format!("{} {declared}[{length}]", primitive(of)),
            Type::Function { name, .. } if self.anonymous.contains_key(name.as_str()) => {
                let (start, parameters) =
                    self.signature(self.anonymous[name.as_str()], &declared, hidden);
                format!("{start}{})", parameters.join(", "))
            }
            _ => format!("{} {declared}", spell(ty, hidden)),
        }
    }

    /// What comes before the parameters, and the parameters.
    fn signature(
        &self,
        function: &Function,
        declared: &str,
        hidden: &Hidden<'_>,
    ) -> (String, Vec<String>) {
        let (mut parameters, mut later_types) = (Vec::new(), HashSet::new());
        for each in function.parameters.iter().rev() {
            // A parameter hides a type of its name from those after it.
            let declared = match later_types.contains(each.name.as_str()) {
                true => format!("{}_", name(&each.name)),
                false => each.name.clone(),
            };
            parameters.push(self.declare(&each.ty, &declared, hidden));
            let inner = each.ty.named().and_then(|it| self.anonymous.get(it));
            let inner = inner
                .iter()
                .flat_map(|it| it.parameters.iter().map(|it| &it.ty).chain([&it.returns]));
            later_types.extend(inner.chain([&each.ty]).filter_map(Type::named));
        }
        parameters.reverse();
        if parameters.is_empty() {
            parameters.push("void".into());
        }
        (
            format!("{} (*{declared})(", spell(&function.returns, hidden)),
            parameters,
        )
    }

    fn typedef(&self, function: &Function) -> String {
        let (start, parameters) = self.signature(function, &name(&function.name), &Hidden::new());
        let line = format!("typedef {start}{});", parameters.join(", "));
        if line.len() <= LINE_WIDTH {
            return line;
        }
        format!("typedef {start}\n    {});", parameters.join(",\n    "))
    }

    /// When a struct exists, if an earlier header with version macros could lack it.
    fn condition(&self, item: &Struct) -> Option<String> {
        let major = self.model.version_constant(VersionPart::Major)?;
        let minor = self.model.version_constant(VersionPart::Minor)?;
        let (high, low) = (name(&major.name), name(&minor.name));
        let Version { major: x, minor: y } = item.since;
        (item.since > major.since)
            .then(|| format!("{high} > {x} || ({high} == {x} && {low} >= {y})"))
    }

    /// A measure of a layout on each kind of target, as the arguments of the choosing macro.
    fn by_target(&self, item: &Struct, measure: impl Fn(&crate::model::Layout) -> u64) -> String {
        let targets = self.model.distinct_targets();
        joined(
            targets.iter().map(|target| measure(item.layout(target))),
            ", ",
        )
    }

    fn sizes(&self, item: &Struct) -> String {
        self.by_target(item, |layout| layout.size)
    }

    fn offsets(&self, item: &Struct, field: &usize) -> String {
        self.by_target(item, |layout| layout.fields[*field].offset)
    }

    fn widths(&self, item: &Struct, field: &usize) -> String {
        self.by_target(item, |layout| layout.fields[*field].size)
    }
}

/// A compiler that finds a name declared twice shows this with the line.
fn way_out(model: &Model, member: &Member) -> String {
    let vendor = (member.owner.as_ref()).filter(|owner| !model.own_owners.contains(owner));
    vendor.map_or_else(String::new, |it| format!(" /* clash? --without {it} */"))
}

fn doc(text: &str, indent: usize) -> String {
    const STYLE: Style = Style {
        width: LINE_WIDTH,
        escape: escape_comment,
        code: ("`", "`"),
        short: ("/** ", " */"),
        long: ("/**", " * ", " */"),
    };
    STYLE.comment(text, indent)
}

/// Parts what would end or nest a comment, or be a trigraph.
fn escape_comment(word: &str) -> String {
    let mut text = String::new();
    for character in word.chars() {
        if matches!(
            (text.chars().next_back(), character),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            text.push(' ');
        }
        text.push(character);
    }
    text
}

fn name(text: &str) -> String {
    escaped(text, RESERVED)
}

fn primitive(primitive: &Primitive) -> &'static str {
    match primitive {
        Primitive::I8 => "int8_t",
        Primitive::U8 => "uint8_t",
        Primitive::I16 => "int16_t",
        Primitive::U16 => "uint16_t",
        Primitive::I32 => "int32_t",
        Primitive::U32 => "uint32_t",
        Primitive::I64 => "int64_t",
        Primitive::U64 => "uint64_t",
        Primitive::F32 => "float",
        Primitive::F64 => "double",
        Primitive::Usize => "size_t",
        Primitive::CChar => "char",
        Primitive::CInt => "int",
    }
}

/// Whether fields have the enum's own type. Otherwise they have its storage type, as upstream's do.
fn is_field_type(storage: &Primitive) -> bool {
    *storage == Primitive::I32
}

fn spell(ty: &Type, hidden: &Hidden<'_>) -> String {
    match ty {
        Type::Void => "void".into(),
        Type::Enum { storage, .. } if !is_field_type(storage) => primitive(storage).into(),
        Type::Primitive { name } | Type::Array { of: name, .. } => primitive(name).into(),
        Type::Enum { name: text, .. }
        | Type::Struct { name: text }
        | Type::Function { name: text, .. } => {
            let scope = if hidden.contains(text.as_str()) {
                "::"
            } else {
                ""
            };
            format!("{scope}{}", name(text))
        }
        Type::Pointer { to, mutable: true } => format!("{}*", spell(to, hidden)),
        Type::Pointer { to, .. } if matches!(**to, Type::Pointer { .. }) => {
            format!("{} const*", spell(to, hidden))
        }
        Type::Pointer { to, .. } => format!("const {}*", spell(to, hidden)),
    }
}

/// A macro's value. Flags are `unsigned long` where they fit, since programs print upstream's so.
fn value(constant: &Constant) -> String {
    match constant.bit {
        Some(bit) if constant.ty == Primitive::U64 && bit < u32::BITS => format!("(1UL << {bit})"),
        Some(bit) if constant.ty == Primitive::U64 => format!("(1ULL << {bit})"),
        _ => literal(&constant.value),
    }
}

fn literal(value: &i64) -> String {
    let suffix = if i32::try_from(*value).is_ok() {
        ""
    } else {
        "LL"
    };
    match *value {
        i64::MIN => format!("({}LL - 1)", value + 1),
        _ if *value < 0 => format!("({value}{suffix})"),
        _ => format!("{value}{suffix}"),
    }
}

fn upstream_members(item: &Enum) -> Vec<&Member> {
    item.members
        .iter()
        .filter(|member| member.owner.is_none())
        .collect()
}

fn vendor_members(item: &Enum) -> Vec<&Member> {
    item.members
        .iter()
        .filter(|member| member.owner.is_some())
        .collect()
}
