"""A crate's public API, read from the pages that rustdoc writes."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

DECLARATION = re.compile(
    r'<pre class="rust item-decl">(.*?)</pre>|<(h[34]) class="code-header">(.*?)</\2>',
    re.DOTALL,
)
# What follows these on a page comes from other items, or from the compiler's version.
BORROWED = re.compile(r'<h2 id="(deref-methods[^"]*|blanket-implementations)"')
CONSTANT = re.compile(r" +pub const [A-Z0-9_]+:")
# The compiler's and PyO3's own business.
UNSTABLE_TRAITS = re.compile(
    r" !?(Freeze|UnsafeUnpin|StructuralPartialEq|PyClassImpl|PyMethods<.*>|DerefToPyAny) for "
)


def plain(markup: str) -> str:
    markup = re.sub(r'<summary.*?</summary>|<a [^>]*class="tooltip".*?</a>', "", markup)
    text = html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div")))
    return re.sub(r"(?<=[(<]) |,? (?=[)>])|,$", "", " ".join(text.split()))


def declarations(page: Path) -> Iterator[str]:
    """An item, its own methods, and the traits that it has, as rustdoc shows them."""
    for section in re.split(r"(?=<h2 id=)", page.read_text()):
        if BORROWED.match(section):
            continue
        has_own_methods = section.startswith('<h2 id="implementations"')
        for item, heading, header in DECLARATION.findall(section):
            line = plain(item or header)
            if heading == "h4" and has_own_methods:
                yield f"    {line}"
            elif heading != "h4" and not UNSTABLE_TRAITS.search(line):
                yield f"  {line}"


def crate_api(docs: Path, crate: str) -> Iterator[str]:
    folder = docs / crate.replace("-", "_")
    for page in sorted(folder.rglob("*.*.html")):
        lines = list(declarations(page))
        if page.parent.name == "abi":
            # These follow the spec, and the committed bindings show each change.
            lines = [line for line in lines if not CONSTANT.match(line)]
        if lines:
            modules = page.relative_to(docs).parts[:-1]
            yield "::".join([*modules, page.name.split(".")[1]])
            yield from lines
