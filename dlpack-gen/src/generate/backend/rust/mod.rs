//! Rust: one `no_std` file without dependencies.

mod cell;
mod function;
mod rustdoc;
mod spelling;
mod wrapper;

use std::borrow::Cow;

use askama::Template;

use super::block::{Block, Form};
use super::clash::{self, Item, escaped};
use super::comment::{Style, member_doc, open_enum_doc};
use super::{Backend, Language, Options, Reply, banner, render};
use crate::base::error::Result;
use crate::base::text::joined;
use crate::model::interface::Interface;
use crate::model::{Cased, Constant, Function, Member, Model, Primitive, Type};
use crate::spec::config::Visibility;

pub(super) const LANGUAGE: Language = Language {
    name: "rust",
    backend: &Rust,
    extensions: &["rs"],
    render_region: |block| render(&Region { block }),
};

/// Keywords, and the names that the generated code uses itself.
const RESERVED: &str = "Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield ALL BOUND SCALARS None Option Some bool core str";
const LINE_WIDTH: usize = 100;

struct Rust;

#[derive(Template)]
#[template(path = "rust/abi.rs.j2", escape = "none")]
struct Abi<'a> {
    model: &'a Model,
    visibility: &'a str,
}

#[derive(Template)]
#[template(path = "rust/region.rs.j2", escape = "none")]
struct Region<'a> {
    block: &'a Block,
}

impl Backend for Rust {
    fn generate(&self, model: &Model, options: &Options) -> Result<Reply> {
        options.allow_only("rust", &["visibility"])?;
        let visibility = visibility(options);
        let model = &*without_clashes(model);
        let mut reply = Reply::default();
        reply.add(
            format!("{}.rs", model.name),
            render(&Abi { model, visibility })?,
        );
        Ok(reply)
    }

    fn wrap(
        &self,
        model: &Model,
        interface: &Interface,
        options: &Options,
    ) -> Result<Option<Reply>> {
        let mut reply = self.generate(model, options)?;
        wrapper::add(&mut reply, interface, visibility(options))?;
        Ok(Some(reply))
    }
}

fn visibility(options: &Options) -> &'static str {
    match options.visibility {
        Visibility::Public => "pub",
        Visibility::Internal => "pub(crate)",
    }
}

/// A constant or a tuple struct, which is what an enum becomes, turns a variable of its name into
/// a pattern.
fn without_clashes(model: &Model) -> Cow<'_, Model> {
    let used = [
        (!model.enums.is_empty(), "formatter name"),
        (!model.structs.is_empty(), "align_of size_of"),
        (model.dtypes.is_some(), "bits code lanes"),
    ];
    clash::avoiding(model, |item, name| {
        matches!(item, Item::Constant | Item::Enum) && clash::is_used(name, &used)
    })
}

fn doc(text: &str, indent: usize) -> String {
    const STYLE: Style = Style {
        width: LINE_WIDTH,
        escape: escape_markdown,
        code: ("`", "`"),
        short: ("/// ", ""),
        long: ("", "/// ", ""),
    };
    joined(STYLE.comment(text, indent).lines().map(escape_list), "\n")
}

/// Unescaped, a doc could become a link, HTML, or a code block that rustdoc would run.
fn escape_markdown(word: &str) -> String {
    let mut text = String::new();
    for character in word.chars() {
        if "\\`<>[]*~#&".contains(character) {
            text.push('\\');
        }
        text.push(character);
    }
    text
}

/// Keeps a comment line from starting a list, whose next line clippy would want indented.
fn escape_list(line: &str) -> String {
    let text = line.trim_start().trim_start_matches("/// ");
    let rest = text.trim_start_matches(|first: char| first.is_ascii_digit());
    let marks = if rest.len() < text.len() {
        [".", ")"]
    } else {
        ["-", "+"]
    };
    let starts_list = rest
        .split(' ')
        .next()
        .is_some_and(|word| marks.contains(&word));
    let before = &line[..line.len() - rest.len()];
    format!("{before}{}{rest}", if starts_list { "\\" } else { "" })
}

fn name(text: &str) -> String {
    escaped(text, RESERVED)
}

fn snake(cased: &Cased) -> String {
    name(&cased.snake)
}

fn upper(cased: &Cased) -> String {
    name(&cased.upper)
}

/// An attribute line for a type whose name, which C chose, is not in Rust's style.
fn allow_type_name(text: &str) -> &'static str {
    let conforms =
        text.starts_with(|first: char| first.is_ascii_uppercase()) && !text.contains('_');
    if !conforms {
        "#[allow(non_camel_case_types)]\n"
    } else if text.len() > 2 && !text.contains(|character: char| character.is_ascii_lowercase()) {
        "#[allow(clippy::upper_case_acronyms)]\n"
    } else {
        ""
    }
}

fn allow_constant_name(text: &str) -> &'static str {
    let conforms = !text.contains(|character: char| character.is_ascii_lowercase());
    if conforms {
        ""
    } else {
        "#[allow(non_upper_case_globals)]\n"
    }
}

fn primitive(primitive: &Primitive) -> String {
    match primitive {
        Primitive::CChar | Primitive::CInt => format!("core::ffi::{primitive}"),
        _ => primitive.to_string(),
    }
}

fn spell(ty: &Type) -> String {
    match ty {
        Type::Void => "core::ffi::c_void".into(),
        Type::Primitive { name } => primitive(name),
        Type::Function {
            name: text,
            nullable: true,
        } => format!("Option<{}>", name(text)),
        Type::Enum { name: text, .. }
        | Type::Struct { name: text }
        | Type::Function { name: text, .. } => name(text),
        Type::Pointer { to, mutable: true } => format!("*mut {}", spell(to)),
        Type::Pointer { to, mutable: false } => format!("*const {}", spell(to)),
        Type::Array { of, length } => format!("[{}; {length}]", primitive(of)),
    }
}

fn value(constant: &Constant) -> String {
    constant
        .bit
        .map_or_else(|| constant.value.to_string(), |bit| format!("1 << {bit}"))
}

/// A type alias, broken into lines where rustfmt would break it.
fn alias(visibility: &str, function: &Function) -> String {
    let declare =
        |each: &crate::model::Parameter| format!("{}: {}", snake(&each.cased), spell(&each.ty));
    let parameters: Vec<_> = function.parameters.iter().map(declare).collect();
    let result = match &function.returns {
        Type::Void => String::new(),
        ty => format!(" -> {}", spell(ty)),
    };
    let start = format!("{visibility} type {} =", name(&function.name));
    let whole = format!("unsafe extern \"C\" fn({}){result};", parameters.join(", "));
    if start.len() + 1 + whole.len() <= LINE_WIDTH {
        format!("{start} {whole}")
    } else if 4 + whole.len() <= LINE_WIDTH {
        format!("{start}\n    {whole}")
    } else {
        let lines = joined(parameters.iter().map(|each| format!("    {each},\n")), "");
        format!("{start} unsafe extern \"C\" fn(\n{lines}){result};")
    }
}

/// A pattern that matches a member's name and its former names.
fn name_pattern(member: &Member) -> String {
    joined(member.names().map(|name| format!("\"{name}\"")), " | ")
}

/// An expression for whether `self` is one of the members, laid out as rustfmt would.
fn is_among(members: &[&Member]) -> String {
    /// The most that rustfmt keeps between a call's parentheses on one line.
    const CALL_WIDTH: usize = 60;
    let names: Vec<_> = members
        .iter()
        .map(|member| format!("Self::{}", upper(&member.cased)))
        .collect();
    let pattern = names.join(" | ");
    if names.is_empty() {
        "false".into()
    } else if "self, ".len() + pattern.len() <= CALL_WIDTH {
        format!("matches!(self, {pattern})")
    } else {
        let fits = 12 + pattern.len() <= LINE_WIDTH;
        let pattern = if fits {
            pattern
        } else {
            names.join("\n                | ")
        };
        format!("matches!(\n            self,\n            {pattern}\n        )")
    }
}
