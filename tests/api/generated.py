"""The public declarations of generated bindings, without their values or bodies."""

import enum
import importlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

# Literals, comments, second branches, other directives, and attributes.
NOISE = re.compile(
    r""" "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])' | //[^\n]* | /\*.*?\*/
    | ^\#else.*?^\#endif | ^\#(?:\\\n|[^\n])* | ^\ *\[[^\n]*?\]\]? | @\w+ """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
CONTAINER = re.compile(
    r"[^(]*\b(record .*|(namespace|class|struct|enum|extern)\b[^(]*)"
)
# A declaration, then an initializer, an expression body or a constructor's own list.
DEFINITION = re.compile(
    r"^((?:[^(]|\((?:[^()]|\([^()]*\))*\))*?) (?:= |=>|=$|: [\w:]+\().*"
)

IsPublic = Callable[[str], bool]


def members(
    pieces: Iterator[str], is_public: IsPublic, is_enum: bool = False
) -> list[str]:
    """Reads up to the brace that closes a scope. Pieces are text and `{`, `}` or `;` in turn."""
    lines: list[str] = []
    is_open = True
    for text, end in zip(pieces, pieces, strict=False):
        is_open = "private:" not in text and (is_open or "public:" in text)
        head = " ".join(text.replace("public:", "").split()).replace("( ", "(")
        is_container = CONTAINER.fullmatch(head)
        inner = members(pieces, is_public, "enum" in head.split()) if end == "{" else []
        if is_enum:
            lines += re.findall(
                r"(?:^|, )([A-Za-z]\w*)", re.sub(r"\([^()]*\)", "", head)
            )
            is_enum = False
        elif head and is_open and is_public(head):
            lines.append(DEFINITION.sub(r"\1", head))
            lines += [f"  {line}" for line in inner if is_container]
        if end == "}":
            break
    return lines


def braced_api(folder: Path, files: str, is_public: IsPublic) -> Iterator[str]:
    for path in sorted(folder.rglob(files)):
        source = path.read_text()
        macros = re.findall(r"(?m)^#define (\w*[^\W_](?:\(.*?\))?)(?:\s|$)", source)
        code = NOISE.sub("", source).replace("= {},", "= (),")
        pieces = iter(re.split(r"([{};])", code))
        lines = [f"#define {macro}" for macro in dict.fromkeys(macros)]
        lines += members(pieces, is_public)
        if any(not line.startswith("namespace ") for line in lines):
            yield path.relative_to(folder).as_posix()
            yield from (f"  {line}" for line in lines)


def is_public_in_c(head: str) -> bool:
    name = re.findall(r"\w+", re.split(r"\((?!\*)| = ", head)[0])[-1:]
    is_private = not name or name[0].endswith("_") or name[0] == "detail"
    return not is_private and not head.startswith(("DLPACK_", "static_assert"))


def is_marked_public(head: str) -> bool:
    return head.startswith(("public ", "namespace "))


def python_item(name: str, item: object) -> Iterator[str]:
    if inspect.isroutine(item):
        yield f"def {name}{inspect.signature(item)}"
    elif isinstance(item, type) and not hasattr(item, "_argtypes_"):
        yield f"class {name}"
        own = {
            key
            for base in item.__mro__
            if base.__module__ == item.__module__
            for key in vars(base)
        }
        if issubclass(item, enum.Enum):
            own |= set(item.__members__)
        for key in sorted(own):
            if not key.startswith("_") or key.startswith("__dlpack"):
                yield from (
                    f"  {line}" for line in python_item(key, getattr(item, key, None))
                )
    else:
        yield name


def python_api(folder: Path) -> Iterator[str]:
    sys.path.insert(0, str(folder))
    for name, item in sorted(vars(importlib.import_module("dlpack_ctypes")).items()):
        if not name.startswith("_"):
            yield from python_item(name, item)


READERS: dict[str, Callable[[Path], Iterator[str]]] = {
    "c": lambda folder: braced_api(folder, "*.h*", is_public_in_c),
    "csharp": lambda folder: braced_api(folder, "*.cs", is_marked_public),
    "java": lambda folder: braced_api(folder, "*.java", is_marked_public),
    "python": python_api,
}
