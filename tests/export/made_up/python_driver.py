"""The Python program that calls the made-up library."""

DTYPES = {"i32": "int32", "f64": "float64"}


def literal(type, value):
    match type.kind:
        case "scalar" | "text" | "path" | "blob":
            return ascii(value)
        case "enum":
            return f"made_up.Colour.{value.upper()}"
        case "tensor":
            return f"numpy.array({value}, {DTYPES[type.name]!r})"
        case "object":
            return f"made_up.Thing({value})"
        case "optional":
            return "None" if value is None else literal(type.parts[0], value)
        case "list":
            return f"[{', '.join(literal(type.parts[0], it) for it in value)}]"
    parts = list(map(literal, type.parts, value))
    if type.kind == "record":
        fields = ", ".join(f"f{at}={part}" for at, part in enumerate(parts))
        return f"made_up.{type.name}({fields})"
    return f"({', '.join(parts)},)"


def files(signatures, records):
    lines = ["import made_up", "import numpy"]
    for it in signatures:
        made = [f"made_up.make_{it.name}_p{at}()" for at in range(len(it.types))]
        for arguments in map(literal, it.types, it.values), made:
            lines.append(f"made_up.check_{it.name}({', '.join(arguments)})")
        if it.has_relay:
            lines.append(f"made_up.relay_{it.name}(lambda value: value)")
    return {"main.py": "\n".join([*lines, 'print("passed")\n'])}
