"""The C program that calls the made-up library. It takes the names of structs from the header."""

import re
import sys
from pathlib import Path

from cpp_driver import NUMBERS, number, text

HEADER = (Path(sys.argv[2]).parent / "c/made_up.h").read_text(encoding="utf-8")
PRELUDE = """\
#include <made_up.h>

static dlpack_error error;

#define CALL(function, ...) \\
  if (made_up_##function(__VA_ARGS__, &error)) puts(error.message), exit(1)

made_up_Thing* thing(int32_t number) {
  made_up_Thing* made;
  CALL(Thing_new, number, &made);
  return made;
}

#define TENSOR(type, count, ...)                                                           \\
  (struct DLManagedTensorVersioned[]){dlpack_lend(                                         \\
      dlpack_cpu_tensor((type[]){__VA_ARGS__}, DLPACK_DTYPE_OF(type), 1, (int64_t[]){count}), 0)}
"""
COMPOUND = {"path", "blob", "list", "array", "record"}


def types_after(start):
    """Of a struct's members or a function's parameters."""
    body = re.search(re.escape(start) + r"(.*?)(\n}|\);)", HEADER, re.DOTALL)[1]
    return re.findall(r"(?m)^ +([a-z].*) \w+[,;]$", body)


def target_of(pointer):
    name = pointer.removesuffix("*").removesuffix(" const")
    return name if name.endswith("*") else name.removeprefix("const ")


def array_of(c_type, items):
    return (
        f"(const {c_type}[]){{{items}}}"
        if "array" in c_type
        else f"({c_type}[]){{{items}}}"
    )


def cell(type, value, c_type):
    """An initializer."""
    match type.kind:
        case "scalar":
            return number(type.name, value)
        case "enum":
            return f"made_up_Colour_{value}"
        case "text" | "path":
            return f"{{{text(value)}, {len(value.encode())}}}"
        case "blob":
            return (
                f"{{(uint8_t[]){{{', '.join(map(str, [*value, 0]))}}}, {len(value)}}}"
            )
        case "tensor":
            items = ", ".join(number(type.name, it) for it in [*value, 0])
            return f"TENSOR({NUMBERS[type.name]}, {len(value)}, {items})"
        case "object":
            return f"thing({value})"
        case "optional":
            return "NULL" if value is None else pointer(type.parts[0], value, c_type)
        case "array":
            return f"{{{', '.join(number(type.parts[0].name, it) for it in value)}}}"
    members = types_after(f"typedef struct {c_type} {{")
    if type.kind != "list":
        return f"{{{', '.join(map(cell, type.parts, value, members))}}}"
    item = target_of(members[0])
    items = ", ".join(cell(type.parts[0], it, item) for it in value)
    return f"{{{array_of(item, items) if value else 'NULL'}, {len(value)}}}"


def pointer(type, value, c_type):
    if type.kind in ("tensor", "object"):
        return cell(type, value, c_type)
    return array_of(target_of(c_type), cell(type, value, target_of(c_type)))


def argument(type, value, c_type):
    content = type.parts[0] if type.kind == "optional" else type
    if content.kind == "text" and value is not None:
        return text(value)
    is_struct = type.kind in COMPOUND | {"tuple"}
    return (pointer if is_struct else cell)(type, value, c_type)


def files(signatures, records):
    functions, calls = [PRELUDE], []
    for it in signatures:
        c_types = types_after(f" made_up_check_{it.name}(")
        written = list(map(argument, it.types, it.values, c_types))
        calls.append(f"CALL(check_{it.name}, {', '.join(written)});")
        # Any other result is spread over the caller's own struct, and is no cell.
        for at in (at for at, type in enumerate(it.types) if type.kinds() & COMPOUND):
            arguments = ", ".join([*written[:at], "made", *written[at + 1 :]])
            calls.append(
                f"{{ {target_of(c_types[at])}* made; CALL(make_{it.name}_p{at}, &made); "
                f"CALL(check_{it.name}, {arguments}); made_up_free_result(made); }}"
            )
        if it.has_relay:
            callback = target_of(types_after(f" made_up_relay_{it.name}(")[0])
            _, received, result, *_ = types_after(f"typedef struct {callback} {{")
            functions.append(
                f"static int relay_{it.name}(void* context, {received} arguments, "
                f"{result} result, dlpack_error* fault) {{\n"
                "  (void)context, (void)fault, *result = arguments->item0;\n  return 0;\n}"
            )
            calls.append(
                f"CALL(relay_{it.name}, &({callback}){{.function = relay_{it.name}}});"
            )
    main = ["int main(void) {", *calls, 'puts("passed");', "return 0;", "}\n"]
    return {"main.c": "\n".join(functions + main)}
