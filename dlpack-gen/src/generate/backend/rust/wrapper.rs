//! A safe Rust module over a built library. It links to the library, and needs `dlpack-core`.

use askama::Template;

use super::{LINE_WIDTH, allow_type_name, doc, name, snake};
use crate::base::error::Result;
use crate::base::text::joined;
use crate::generate::backend::clash::is_among;
use crate::generate::backend::{Reply, render, wrapper_banner};
use crate::model::interface::{
    Access, Argument, CParameter, CType, Callable, CallableKind, Interface, Memory, Reading, Role,
    TensorType, Value, Variant,
};

const HELPERS: &[(&str, &str)] = helpers! { "rust": "call.rs", };
/// The types that the wrapper itself names.
const TAKEN: &str = "Drop Err Error Ok Result String";
/// How wide rustfmt lets the items of a call or a tuple be on one line.
const LIST_WIDTH: usize = 60;

#[derive(Template)]
#[template(path = "rust/wrapper.rs.j2", escape = "none")]
struct Wrapper<'a> {
    interface: &'a Interface,
    visibility: &'a str,
}

pub(super) fn add(reply: &mut Reply, interface: &Interface, visibility: &str) -> Result<()> {
    let (folder, wrapper) = (
        snake(&interface.cased),
        Wrapper {
            interface,
            visibility,
        },
    );
    reply.add(format!("{folder}/mod.rs"), render(&wrapper)?);
    for (name, text) in HELPERS {
        let text = format!("// {}\n\n{text}", wrapper_banner(interface));
        reply.add(format!("{folder}/{name}"), text);
    }
    Ok(())
}

impl Wrapper<'_> {
    fn introduction(&self) -> String {
        let Interface {
            name, doc: text, ..
        } = self.interface;
        let comment = doc(
            format!("{text}\n\nA safe wrapper of the `{name}` library.").trim(),
            0,
        );
        joined(
            comment.lines().map(|line| line.replacen("///", "//!", 1)),
            "\n",
        )
    }

    fn function(&self, function: &Callable, indent: usize) -> String {
        let notes = function
            .parameters
            .iter()
            .filter_map(|it| match it.ty.required() {
                Value::Tensor(tensor) if element(tensor).is_none() => {
                    Some(format!("\n\n`{}`: {tensor}", snake(&it.cased)))
                }
                _ => None,
            });
        let text = format!("{}{}", function.doc, String::from_iter(notes));
        let receiver = (function.kind == CallableKind::Method)
            .then(|| format!("{}self", reference(&function.parameters[0].ty)));
        let arguments = function.arguments().iter();
        let arguments =
            arguments.map(|it| format!("{}: {}", snake(&it.cased), argument_type(&it.ty)));
        let start = format!("{} fn {}", self.visibility, snake(&function.cased));
        let returns = function.returns.as_ref().map_or("()".into(), result_type);
        let end = format!(" -> Result<{returns}, Error> {{");
        let signature = list(
            &start,
            receiver.into_iter().chain(arguments),
            &end,
            indent,
            LINE_WIDTH,
        );
        let (comment, body) = (
            doc_line(text.trim(), indent),
            self.body(function, indent + 4),
        );
        format!("{comment}{signature}\n{body}\n{}}}", " ".repeat(indent))
    }

    fn body(&self, function: &Callable, indent: usize) -> String {
        let line = |text: &str| format!("{}{text}", " ".repeat(indent));
        let found = [format!("&sys::{}", function.c.symbol)];
        let start = "let function_ = call::find";
        let mut lines = vec![list(start, found, "?;", indent, LINE_WIDTH)];
        // All that can fail comes before a tensor is given up.
        let (texts, others): (Vec<_>, Vec<_>) = function
            .arguments()
            .iter()
            .partition(|it| *it.ty.required() == Value::Text);
        lines.extend(
            texts
                .into_iter()
                .chain(others)
                .flat_map(prepare)
                .map(|it| line(&it)),
        );

        let (result, binding) = match function.returns {
            Some(_) => ("mut result_", "let result_ = "),
            None => ("result_", ""),
        };
        let passed = function.c.parameters.iter().map(|it| pass(it, function));
        lines.extend([
            line(&format!("let ({result}, mut error_) = call::room();")),
            line("// SAFETY: the signature is as declared, and the arguments outlive the call."),
            line(&format!("{binding}unsafe {{")),
            list(
                "let status_ = function_",
                passed,
                ";",
                indent + 4,
                LIST_WIDTH,
            ),
            line("    call::finish(status_, result_, &error_)"),
        ]);
        let Some(reading) = &function.c.reading else {
            lines.push(line("}"));
            return lines.join("\n");
        };
        lines.push(line("}?;"));
        let value = self.read(reading, function, indent, &mut lines);
        lines.push(line(&format!("Ok({value})")));
        lines.join("\n")
    }

    /// Adds the statements that take a result's fields over, and gives the variable that has it.
    fn read(
        &self,
        reading: &Reading,
        function: &Callable,
        indent: usize,
        lines: &mut Vec<String>,
    ) -> String {
        let margin = " ".repeat(indent);
        match reading {
            Reading::Field { index } => {
                let field = &function.c.fields[*index];
                let (name, raw) = (
                    format!("{}_", field.name),
                    format!("result_.{}", field.name),
                );
                let value = match &field.ty {
                    CType::Enum { name } => format!("sys::to_{name}({raw})"),
                    CType::Handle { name, .. } => format!("{}({raw})", type_name(name)),
                    CType::Text { .. } => format!("unsafe {{ call::take_text({raw}) }}"),
                    CType::Tensor { .. } => format!("unsafe {{ call::take_tensor({raw}) }}"),
                    _ => return raw,
                };
                if value.starts_with("unsafe") {
                    lines.push(format!(
                        "{margin}// SAFETY: it is a result, which is taken once."
                    ));
                }
                lines.push(format!("{margin}let {name} = {value};"));
                name
            }
            Reading::Optional { index, of } => {
                let field = &function.c.fields[*index];
                let test = match field.ty.is_pointer() {
                    true => format!("!result_.{}.is_null()", field.name),
                    false => format!("result_.{}", field.name),
                };
                let name = format!("{}_", field.name.trim_start_matches("has_"));
                lines.push(format!("{margin}let {name} = if {test} {{"));
                let value = self.read(of, function, indent + 4, lines);
                let rest = [&format!("    Some({value})"), "} else {", "    None", "};"];
                lines.extend(rest.map(|text| format!("{margin}{text}")));
                name
            }
            Reading::Tuple { items } => {
                let items = Vec::from_iter(
                    items
                        .iter()
                        .map(|it| self.read(it, function, indent, lines)),
                );
                let name = format!("tuple{}_", lines.len());
                lines.push(list(
                    &format!("let {name} = "),
                    items,
                    ";",
                    indent,
                    LIST_WIDTH,
                ));
                name
            }
        }
    }
}

/// The statements that turn an argument into what C takes, under the same name.
fn prepare(argument: &Argument) -> Vec<String> {
    let name = snake(&argument.cased);
    let is_optional = matches!(argument.ty, Value::Optional { .. });
    let bind = |value: &str| format!("let {name} = {name}{value};");
    let text = |value: &str| format!("call::text({value}, {:?})", argument.name);
    let or_null = |borrow: &str, pointer: &str| {
        bind(&format!("{borrow}.map_or(std::ptr::null(), {pointer})"))
    };
    match (argument.ty.required(), is_optional) {
        (Value::Text, false) => vec![format!("let {name} = {}?;", text(&name)), bind(".as_ptr()")],
        (Value::Text, true) => vec![
            bind(&format!(".map(|it| {})", text("it"))),
            bind(".transpose()?"),
            or_null(".as_ref()", "|it| it.as_ptr()"),
        ],
        (Value::Tensor(tensor), _) if tensor.access != Access::Own => {
            let source = if element(tensor).is_some() {
                "slice"
            } else {
                "tensor"
            };
            let suffix = if tensor.access == Access::Write {
                "_mut"
            } else {
                ""
            };
            let lend = format!("call::Lent::{source}{suffix}");
            match is_optional {
                true => vec![
                    format!("let mut {name} = {name}.map({lend});"),
                    or_null(".as_mut()", "|it| it.pointer()"),
                ],
                false => vec![
                    format!("let mut {name} = {lend}({name});"),
                    bind(".pointer()"),
                ],
            }
        }
        (Value::Tensor(_), false) => vec![bind(".into_raw()")],
        (Value::Tensor(_), true) => vec![bind(".map_or(std::ptr::null_mut(), |it| it.into_raw())")],
        (Value::Handle { .. }, false) => vec![bind(".0")],
        (Value::Handle { .. }, true) => vec![bind(".map_or(call::Handle::NULL, |it| it.0)")],
        (Value::Enum { .. }, false) => vec![bind(" as i32")],
        (Value::Enum { .. }, true) => vec![
            bind(".map(|it| it as i32)"),
            or_null(".as_ref()", "|it| it"),
        ],
        (_, true) => vec![or_null(".as_ref()", "|it| it")],
        (_, false) => Vec::new(),
    }
}

fn pass(parameter: &CParameter, function: &Callable) -> String {
    match parameter.role {
        Role::Argument { index: 0 } if function.kind == CallableKind::Method => "self.0".into(),
        Role::Argument { index } => snake(&function.parameters[index].cased),
        Role::Result if function.c.fields.is_empty() => "std::ptr::null_mut()".into(),
        Role::Result | Role::Out { .. } => "result_.as_mut_ptr()".into(),
        Role::Error => "error_.as_mut_ptr()".into(),
    }
}

fn c_type(ty: &CType, function: &Callable) -> String {
    let pointer = |owned: &bool| if *owned { "*mut" } else { "*const" };
    match ty {
        CType::Scalar { name } => name.to_string(),
        CType::Enum { .. } => "i32".into(),
        CType::Text { owned } => format!("{} c_char", pointer(owned)),
        CType::Tensor { owned } => format!("{} call::Managed", pointer(owned)),
        CType::Handle { .. } => "call::Handle".into(),
        CType::Nullable { to } => format!("*const {}", c_type(to, function)),
        CType::Fields if function.c.fields.is_empty() => "*mut std::ffi::c_void".into(),
        CType::Fields => format!("*mut {}_Result", function.c.symbol),
        CType::Error => "*mut call::Message".into(),
        CType::PlainTensor(_) => unreachable!("Rust wraps no interface file"),
    }
}

fn argument_type(ty: &Value) -> String {
    match ty {
        Value::Text => "&str".into(),
        Value::Handle { name, .. } => format!("{}{}", reference(ty), type_name(name)),
        Value::Tensor(tensor) => match (element(tensor), tensor.access) {
            (_, Access::Own) => result_type(ty),
            (Some(element), _) => format!("{}[{element}]", reference(ty)),
            (None, Access::Read) => "&dlpack_core::TensorRef<'_>".into(),
            (None, Access::Write) => "&mut dlpack_core::TensorMut<'_>".into(),
        },
        Value::Optional { of } => format!("Option<{}>", argument_type(of)),
        _ => result_type(ty),
    }
}

fn result_type(ty: &Value) -> String {
    match ty {
        Value::Scalar { name } => name.to_string(),
        Value::Text => "String".into(),
        Value::Enum { name } | Value::Handle { name, .. } => type_name(name),
        Value::Tensor(_) => "dlpack_core::Tensor".into(),
        Value::Optional { of } => format!("Option<{}>", result_type(of)),
        Value::Tuple { items } => format!("({})", joined(items.iter().map(result_type), ", ")),
    }
}

fn reference(ty: &Value) -> &'static str {
    match ty {
        Value::Handle {
            access: Access::Write,
            ..
        }
        | Value::Tensor(TensorType {
            access: Access::Write,
            ..
        }) => "&mut ",
        _ => "&",
    }
}

/// The Rust type of the elements, if the tensor can be a slice.
fn element(tensor: &TensorType) -> Option<String> {
    let dtype = tensor
        .dtype
        .as_ref()
        .filter(|_| tensor.memory == Memory::Contiguous)?;
    let name = dtype
        .name
        .replace("uint", "u")
        .replace("int", "i")
        .replace("float", "f");
    is_among(&name, "bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64").then_some(name)
}

fn type_name(text: &str) -> String {
    match is_among(text, TAKEN) {
        true => format!("{text}_"),
        false => name(text),
    }
}

fn variant(member: &Variant) -> String {
    match member.cased.pascal.as_str() {
        "Self" => "Self_".into(),
        name => name.into(),
    }
}

fn doc_line(text: &str, indent: usize) -> String {
    match text {
        "" => String::new(),
        _ => doc(text, indent) + "\n",
    }
}

/// `start(a, b)end` as rustfmt has it: on one line if it fits and the items take at most `width`.
fn list(
    start: &str,
    items: impl IntoIterator<Item = String>,
    end: &str,
    indent: usize,
    width: usize,
) -> String {
    let (items, margin) = (Vec::from_iter(items), " ".repeat(indent));
    let inline = items.join(", ");
    let line = format!("{margin}{start}({inline}){end}");
    if items.is_empty() || (line.len() <= LINE_WIDTH && inline.len() <= width) {
        return line;
    }
    if let Some((left, right)) = line.split_once(" = ")
        && inline.len() <= width
        && indent + 4 + right.len() <= LINE_WIDTH
    {
        return format!("{left} =\n{margin}    {right}");
    }
    let items = String::from_iter(items.iter().map(|item| format!("{margin}    {item},\n")));
    format!("{margin}{start}(\n{items}{margin}){end}")
}
