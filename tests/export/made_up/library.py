"""The Rust library of the made-up signatures."""

PRELUDE = """\
#![allow(dead_code, unused_imports)]
use std::fmt::Debug;
use std::path::{Path, PathBuf};

use dlpack_core::{Blob, Error, export};

dlpack_core::library!();

#[export]
#[derive(Debug)]
pub enum Colour { Red = -1, Green, Blue = 9 }

#[export]
#[derive(Debug)]
pub struct Thing(i32);

#[export]
impl Thing {
    pub fn new(number: i32) -> Self { Self(number) }
}

/// A value and a reference to it show alike.
fn compare(name: &str, got: impl Debug, expected: impl Debug) -> Result<(), String> {
    let (got, expected) = (format!("{got:?}"), format!("{expected:?}"));
    if got == expected { Ok(()) } else { Err(format!("{name}: expected {expected}, got {got}")) }
}
"""
OWNED = {
    "enum": "Colour",
    "text": "String",
    "path": "PathBuf",
    "blob": "Blob",
    "object": "Thing",
}
LENT = OWNED | {"text": "&str", "path": "&Path", "object": "&Thing"}


def type_of(type, is_lent=False):
    parts = [type_of(part, is_lent) for part in type.parts]
    match type.kind:
        case "scalar" | "record":
            return type.name
        case "tensor" | "list":
            item = type.name or parts[0]
            return f"&[{item}]" if is_lent else f"Vec<{item}>"
        case "optional":
            return f"Option<{parts[0]}>"
        case "array":
            return f"[{parts[0]}; {len(parts)}]"
        case "tuple":
            return f"({', '.join(parts)})"
    return (LENT if is_lent else OWNED)[type.kind]


def text(value):
    return '"' + "".join(f"\\u{{{ord(it):x}}}" for it in value) + '"'


def literal(type, value):
    match type.kind:
        case "scalar":
            return str(value).lower()
        case "enum":
            return f"Colour::{value}"
        case "text" | "path":
            return f"{text(value)}.into()"
        case "blob":
            return f"Blob::from(vec!{list(value)})"
        case "tensor":
            return f"vec!{value}"
        case "object":
            return f"Thing({value})"
        case "optional":
            return "None" if value is None else f"Some({literal(type.parts[0], value)})"
        case "list":
            return f"vec![{', '.join(literal(type.parts[0], it) for it in value)}]"
    parts = list(map(literal, type.parts, value))
    if type.kind == "record":
        fields = ", ".join(f"f{at}: {part}" for at, part in enumerate(parts))
        return f"{type.name} {{ {fields} }}"
    return ("[{}]" if type.kind == "array" else "({})").format(", ".join(parts))


def functions(signature, is_lent):
    name, types = signature.name, signature.types
    parameters = []
    for at, (type, value) in enumerate(zip(types, signature.values)):
        yield f"pub fn make_{name}_p{at}() -> {type_of(type)} {{ {literal(type, value)} }}"
        parameters.append(
            f"p{at}: {type_of(type, is_lent or 'object' in type.kinds())}"
        )
    checks = " ".join(
        f'compare("{name}", p{at}, make_{name}_p{at}())?;' for at in range(len(types))
    )
    yield f"pub fn check_{name}({', '.join(parameters)}) -> Result<(), String> {{ {checks} Ok(()) }}"
    if signature.has_relay:
        relayed = type_of(types[0])
        yield f"""pub fn relay_{name}(
    callback: impl FnOnce({relayed}) -> Result<{relayed}, Error>,
) -> Result<(), String> {{
    let got = callback(make_{name}_p0()).map_err(|it| it.to_string())?;
    compare("relay_{name}", got, make_{name}_p0())
}}"""


def files(signatures, records):
    items = [PRELUDE]
    for record in records:
        fields = " ".join(
            f"pub f{at}: {type_of(it)}," for at, it in enumerate(record.parts)
        )
        items.append(
            f"#[export(record)]\n#[derive(Debug)]\npub struct {record.name} {{ {fields} }}"
        )
    for at, signature in enumerate(signatures):
        items += [
            f"#[export]\n{it}" for it in functions(signature, is_lent=at % 2 == 1)
        ]
    return {"lib.rs": "\n\n".join(items) + "\n"}
