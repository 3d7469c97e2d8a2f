"""The TypeScript program that calls the made-up library."""

import json

ARRAYS = {"i32": "Int32Array", "f64": "Float64Array"}


def literal(type, value):
    match type.kind:
        case "scalar" if type.name in ("i64", "u64", "isize", "usize"):
            return f"{value}n"
        case "scalar" | "text" | "path":
            return json.dumps(value)
        case "blob":
            return f"new Uint8Array({list(value)})"
        case "enum":
            return f"made.Colour.{value}"
        case "tensor":
            return f"new {ARRAYS[type.name]}({value})"
        case "object":
            return f"new made.Thing({value})"
        case "optional":
            return "null" if value is None else literal(type.parts[0], value)
        case "list":
            return f"[{', '.join(literal(type.parts[0], it) for it in value)}]"
    parts = list(map(literal, type.parts, value))
    if type.kind == "record":
        return f"{{ {', '.join(f'f{at}: {part}' for at, part in enumerate(parts))} }}"
    return f"[{', '.join(parts)}]"


def files(signatures, records):
    lines = ['import * as made from "../node/made_up.js";']
    for it in signatures:
        name = it.name.upper()
        made = [f"made.make{name}P{at}()" for at in range(len(it.types))]
        for arguments in map(literal, it.types, it.values), made:
            lines.append(f"made.check{name}({', '.join(arguments)});")
        if it.has_relay:
            lines.append(f"made.relay{name}((value) => value);")
    return {"main.ts": "\n".join([*lines, 'console.log("passed");\n'])}
