"""Every released example still works, unless the changelog says that it is broken on purpose."""

import re

import pytest
from manual import broken_on_purpose, examples_in
from projects import RELEASE, ROOT
from runners import RUNNERS

OUR_COMMAND = re.compile(r"^(dlpack-gen|python -c)", re.MULTILINE)
EXAMPLES = [
    example
    for example in examples_in(RELEASE)
    if example.block.language != "sh" or OUR_COMMAND.search(example.text)
]


def broken_in(root):
    changelog = root / "CHANGELOG.md"
    return (
        broken_on_purpose(changelog.read_text(encoding="utf-8"))
        if changelog.exists()
        else set()
    )


def newly_broken():
    """Entries that the release had already speak of an earlier manual."""
    return broken_in(ROOT) - broken_in(RELEASE)


def case(example):
    listed = pytest.mark.xfail(
        str(example) in newly_broken(), reason="listed in CHANGELOG.md", strict=True
    )
    return pytest.param(example, id=str(example), marks=listed)


@pytest.mark.parametrize("example", [case(example) for example in EXAMPLES])
def test_example(example):
    RUNNERS[example.block.language](example)


def test_each_language_has_examples():
    assert {example.block.language for example in EXAMPLES} == set(RUNNERS)


def test_the_changelog_names_real_examples():
    assert newly_broken() <= {str(example) for example in EXAMPLES}
