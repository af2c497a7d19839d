"""A wrong example does fail."""

import pytest

from tests.docs.pages import Block, blocks_of
from tests.docs.terminal import Terminal


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("sh", "false\ntrue\n", "exits 1"),
        ("sh", "false | true\n", "exits 1"),
        ("sh", "ls\n", "exits 127"),
        ("sh", "echo /some/path\n", "Nothing stands in"),
        ("sh", "echo https://example.com\n", "Nothing stands in"),
        ("console", "$ false\n", "exits 1"),
        ("console", "$ echo one\n", "prints:\none"),
        ("console", "$ echo one\ntwo\n", "prints:\none"),
        ("console", "$ echo one\n...\ntwo\n", "prints:\none"),
    ],
)
def test_a_wrong_example_fails(tmp_path, language, text, complaint):
    with Terminal(tmp_path) as terminal, pytest.raises(AssertionError, match=complaint):
        terminal.follow(Block("page.md", 1, language, text))


def test_only_a_mark_with_a_reason_excuses_a_block(tmp_path):
    marks = ["<!-- not run: it needs root -->", "<!-- not run: -->", "Some text.", ""]
    (tmp_path / "page.md").write_text("".join(f"{mark}\n```sh\n{at}\n```\n" for at, mark in enumerate(marks)))
    assert [block.text for block in blocks_of(tmp_path / "page.md")] == ["1\n", "2\n", "3\n"]
