"""Finds the examples in a README and a manual."""

import re
from dataclasses import dataclass, field

FENCED = re.compile(r'^```(\w*)(\S*)(?: title="(.*)")?\n((?s:.*?))^```$', re.MULTILINE)
# These show settings and output. A block in any other language is an example, and needs a runner.
NO_PROGRAM = {"cmake", "text", "toml", "yaml"}


@dataclass
class Block:
    language: str
    attributes: str
    title: str
    text: str


@dataclass
class Example:
    page: str
    number: int
    block: Block
    before: list = field(repr=False)
    after: list = field(repr=False)

    def __str__(self):
        return f"{self.page} {self.block.language} {self.number}"

    @property
    def text(self):
        return self.block.text

    @property
    def output(self):
        """What the page says that it prints."""
        return self.next("text")

    def next(self, language):
        return next(block.text for block in self.after if block.language == language)

    def earlier(self, language):
        return [block.text for block in self.before if block.language == language]

    def new_files(self):
        """The blocks with a file's name as their title, since the last command."""
        files = {}
        for block in self.before:
            if block.title:
                files[block.title] = block.text
            elif block.language == "console":
                files.clear()
        return files


def examples_of(root, page):
    found = FENCED.findall((root / page).read_text(encoding="utf-8"))
    blocks = [Block(*groups) for groups in found]
    for at, block in enumerate(blocks):
        if block.title or block.language in NO_PROGRAM:
            continue
        number = sum(other.language == block.language for other in blocks[: at + 1])
        yield Example(page, number, block, blocks[:at], blocks[at + 1 :])


def examples_in(root):
    pages = [
        "README.md",
        *sorted(f"docs/{path.name}" for path in root.glob("docs/*.md")),
    ]
    return [example for page in pages for example in examples_of(root, page)]


def broken_on_purpose(changelog):
    """The names of the examples that a changelog lists, as "Breaks the example `PAGE LANGUAGE N`"."""
    return set(re.findall(r"Breaks\s+the\s+example\s+`([^`]+)`", changelog))
