"""The Rust module that calls the made-up library through its wrapper."""

import library

PRELUDE = """\
#![allow(unused_imports, dead_code, clippy::all)]
use std::borrow::Borrow;
use std::ops::Deref;
use std::path::PathBuf;

use dlpack_core::{Blob, Element, IntoDLTensor, Tensor};

use crate::made_up::*;

fn tensor<T: Element>(values: Vec<T>) -> Tensor {
    values.into_dltensor().unwrap()
}

pub(crate) fn run() -> Result<(), Error> {"""


def type_of(type):
    parts = list(map(type_of, type.parts))
    match type.kind:
        case "tensor":
            return "Tensor"
        case "list":
            return f"Vec<{parts[0]}>"
        case "optional":
            return f"Option<{parts[0]}>"
        case "tuple":
            return f"({', '.join(parts)})"
    return library.type_of(type)


def literal(type, value):
    match type.kind:
        case "tensor":
            return f"tensor::<{type.name}>(vec!{value})"
        case "object":
            return f"Thing::new({value})?"
        case "optional" if value is not None:
            return f"Some({literal(type.parts[0], value)})"
        case "list":
            return f"vec![{', '.join(literal(type.parts[0], it) for it in value)}]"
        case "tuple":
            return f"({', '.join(map(literal, type.parts, value))})"
        case "record":
            parts = enumerate(map(literal, type.parts, value))
            return f"{type.name} {{ {', '.join(f'f{at}: {it}' for at, it in parts)} }}"
    return library.literal(type, value)


def passed(type, name, is_lent):
    """How a function takes a value that the caller owns."""
    match type.kind:
        case "scalar" | "enum" | "tuple":
            return name
        case "optional":
            content = passed(type.parts[0], "it", is_lent)
            if content == "it":
                return name
            return f"{name}.as_ref().map(|it| {content})"
        case "tensor" if is_lent:
            return f"{name}.as_slice().unwrap()"
        case "tensor" | "text" | "path" | "blob":
            return f"{name}.deref()"
        case "list":
            return f"{name}.as_slice()"
    return f"{name}.borrow()"


def files(signatures, records):
    lines = [PRELUDE]
    for number, it in enumerate(signatures):
        made = [f"make_{it.name}_p{at}()?" for at in range(len(it.types))]
        for values in map(literal, it.types, it.values), made:
            arguments = []
            for at, (type, value) in enumerate(zip(it.types, values)):
                lines.append(f"let p{at}: {type_of(type)} = {value};")
                arguments.append(passed(type, f"p{at}", is_lent=number % 2 == 1))
            lines.append(f"check_{it.name}({', '.join(arguments)})?;")
        if it.has_relay:
            lines.append(f"relay_{it.name}(Ok)?;")
    return {"driver.rs": "\n".join([*lines, "Ok(())", "}\n"])}
