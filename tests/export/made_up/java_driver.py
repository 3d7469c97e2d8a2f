"""The Java program that calls the made-up library."""

import json

SCALARS = {
    "bool": "boolean",
    "i8": "byte",
    "i16": "short",
    "i32": "int",
    "u8": "int",
    "u16": "int",
    "f32": "float",
    "f64": "double",
}
START = """\
import static made_up.MadeUp.*;

import dlpack.*;
import java.nio.file.Path;
import java.util.*;
import made_up.*;

final class MadeUpCalls {
  @SafeVarargs
  private static <T> List<T> list(T... items) {
    List<T> list = new ArrayList<>();
    for (T item : items) {
      list.add(item);
    }
    return list;
  }

  public static void main(String[] arguments) {
"""
END = """
    System.out.println("passed");
  }
}
"""


def scalar(name, value):
    match SCALARS.get(name, "long"):
        case "boolean":
            return str(value).lower()
        case "byte" | "short" as narrow:
            return f"({narrow}) {value}"
        case "long":
            return f"{value % (1 << 64):#x}L"
        case "float":
            return f"{value}f"
    return str(value)


def array(name, values):
    items = ", ".join(scalar(name, it) for it in values)
    return f"new {SCALARS.get(name, 'long')}[] {{{items}}}"


def literal(type, value):
    match type.kind:
        case "scalar":
            return scalar(type.name, value)
        case "enum":
            return f"Colour.{value.upper()}"
        case "text":
            return json.dumps(value)
        case "path":
            return f"Path.of({json.dumps(value)})"
        case "blob":
            return array("i8", value)
        case "tensor":
            return f"Tensor.copyOf(TensorView.of({array(type.name, value)}))"
        case "array":
            return array(type.parts[0].name, value)
        case "object":
            return f"new Thing({value})"
        case "optional":
            return "null" if value is None else literal(type.parts[0], value)
        case "list":
            # Java would take a lone null or array for all the items.
            items = [literal(type.parts[0], it) for it in value]
            maker = "Collections.singletonList" if len(items) == 1 else "list"
            return f"{maker}({', '.join(items)})"
    parts = ", ".join(map(literal, type.parts, value))
    return f"new {type.name or f'Tuple{len(value)}<>'}({parts})"


def made(signature, at):
    """An optional result is an `Optional`, and the argument is the value or null."""
    call = f"make{signature.name.upper()}P{at}()"
    if signature.types[at].kind == "optional":
        return f"{call}.isEmpty() ? null : {call}.orElseThrow()"
    return call


def files(signatures, records):
    lines = []
    for it in signatures:
        results = [made(it, at) for at in range(len(it.types))]
        for arguments in map(literal, it.types, it.values), results:
            lines.append(f"    check{it.name.upper()}({', '.join(arguments)});")
        if it.has_relay:
            lines.append(f"    relay{it.name.upper()}(value -> value);")
    return {"MadeUpCalls.java": START + "\n".join(lines) + END}
