"""The C# class that calls the made-up library."""

import json

SCALARS = {
    "i8": "sbyte",
    "i16": "short",
    "i32": "int",
    "i64": "long",
    "isize": "nint",
    "u8": "byte",
    "u16": "ushort",
    "u32": "uint",
    "u64": "ulong",
    "usize": "nuint",
    "f32": "float",
    "f64": "double",
}


def number(name, value):
    if name == "bool":
        return str(value).lower()
    return f"unchecked(({SCALARS[name]})({value}))"


def literal(type, value):
    match type.kind:
        case "scalar":
            return number(type.name, value)
        case "text" | "path":
            return json.dumps(value)
        case "blob":
            return str(list(value))
        case "enum":
            return f"Colour.{value}"
        case "tensor":
            items = ", ".join(number(type.name, it) for it in value)
            return f"new {SCALARS[type.name]}[] {{ {items} }}"
        case "object":
            return f"new Thing({value})"
        case "optional":
            return "null" if value is None else literal(type.parts[0], value)
        case "list":
            return f"[{', '.join(literal(type.parts[0], it) for it in value)}]"
    parts = ", ".join(map(literal, type.parts, value))
    if type.kind == "record":
        return f"new {type.name}({parts})"
    return f"[{parts}]" if type.kind == "array" else f"({parts})"


def files(signatures, records):
    calls = []
    for it in signatures:
        name = it.name.upper()
        made = [f"Make{name}P{at}()" for at in range(len(it.types))]
        for arguments in map(literal, it.types, it.values), made:
            calls.append(f"Check{name}({', '.join(arguments)});")
        if it.has_relay:
            calls.append(f"Relay{name}(value => value);")
    lines = [
        "using static MadeUp;",
        "static class MadeUpCalls { public static void Run() {",
        *calls,
        'System.Console.WriteLine("passed"); } }\n',
    ]
    return {"MadeUpCalls.cs": "\n".join(lines)}
