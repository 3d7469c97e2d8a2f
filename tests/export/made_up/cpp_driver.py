"""The C++ program that calls the made-up library."""

PRELUDE = """\
#include <made_up.hpp>

using namespace made_up;

template <class T, class... Items>
std::vector<T> list_of(Items... items) {
  std::vector<T> list;
  (list.push_back(std::move(items)), ...);
  return list;
}

template <class T>
dlpack::Tensor tensor(std::vector<T> values) {
  const auto count = static_cast<int64_t>(values.size());
  return dlpack::Tensor::from_buffer(std::move(values), {count});
}

inline const Thing* or_null(const std::optional<Thing>& thing) { return thing ? &*thing : nullptr; }

int main() {"""
NUMBERS = {
    f"{sign}{bits}": f"{name}{bits}_t"
    for sign, name in [("i", "int"), ("u", "uint")]
    for bits in (8, 16, 32, 64)
} | {
    "isize": "ptrdiff_t",
    "usize": "size_t",
    "f32": "float",
    "f64": "double",
    "bool": "bool",
}
LEAVES = {
    "enum": "Colour",
    "text": "std::string",
    "path": "std::filesystem::path",
    "blob": "std::vector<uint8_t>",
    "tensor": "dlpack::Tensor",
    "object": "Thing",
}


def number(name, value):
    spelled = f"{value % (1 << 64)}u" if name[0] in "iu" else str(value).lower()
    return f"({NUMBERS[name]}){spelled}"


def text(value):
    return '"' + "".join(f"\\{byte:03o}" for byte in value.encode()) + '"'


def type_of(type):
    parts = list(map(type_of, type.parts))
    match type.kind:
        case "scalar":
            return NUMBERS[type.name]
        case "record":
            return type.name
        case "optional":
            return f"std::optional<{parts[0]}>"
        case "list":
            return f"std::vector<{parts[0]}>"
        case "array":
            return f"std::array<{parts[0]}, {len(parts)}>"
        case "tuple":
            return f"std::tuple<{', '.join(parts)}>"
    return LEAVES[type.kind]


def literal(type, value):
    match type.kind:
        case "scalar":
            return number(type.name, value)
        case "enum":
            return f"Colour::{value}"
        case "tensor":
            items = ", ".join(number(type.name, it) for it in value)
            return f"tensor(list_of<{NUMBERS[type.name]}>({items}))"
        case "list":
            items = ", ".join(literal(type.parts[0], it) for it in value)
            return f"list_of<{type_of(type.parts[0])}>({items})"
        case "text" | "path":
            parts = [text(value)]
        case "blob":
            parts = map(str, value)
        case "object":
            parts = [str(value)]
        case "optional":
            parts = [] if value is None else [literal(type.parts[0], value)]
        case _:
            parts = map(literal, type.parts, value)
    return f"{type_of(type)}{{{', '.join(parts)}}}"


def passed(type, value):
    is_pointer = type.kind == "optional" and type.parts[0].kind == "object"
    return f"or_null({value})" if is_pointer else value


def files(signatures, records):
    lines = [PRELUDE]
    for it in signatures:
        made = [f"make_{it.name}_p{at}()" for at in range(len(it.types))]
        for values in map(literal, it.types, it.values), made:
            arguments = ", ".join(map(passed, it.types, values))
            lines.append(f"  check_{it.name}({arguments});")
        if it.has_relay:
            lines.append(f"  relay_{it.name}([](auto value) {{ return value; }});")
    return {"main.cpp": "\n".join([*lines, '  puts("passed");', "}\n"])}
