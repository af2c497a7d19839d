from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from queueadmin.core.lines import hunks, merge_sequences, retype, split
from queueadmin.core.merge.ordered import merge_ordered

TEXTS = st.lists(st.sampled_from(["a", "b", "c\n", "d\n", "\n", "\r\n", "\r", "\f", " "]), max_size=40).map("".join)
RULES = st.lists(st.sampled_from("abcdefg"), unique=True, max_size=6)


def in_browser(text):
    return "".join(line.rstrip("\r\n") + "\r\n" * line.endswith(("\r", "\n")) for line in split(text))


@given(TEXTS)
def test_text_that_comes_back_unedited_keeps_every_byte(text):
    assert retype(text, in_browser(text)) == text


@given(TEXTS, TEXTS)
def test_retyping_changes_nothing_but_line_ends(previous, typed):
    assert in_browser(retype(previous, in_browser(typed))) == in_browser(typed)


def test_a_new_line_gets_the_usual_end_and_odd_ends_stay():
    assert retype("a\r\nb\nc\r\nd\r\n", "a\nb\nc\nnew\nd\n") == "a\r\nb\nc\r\nnew\r\nd\r\n"


def test_an_empty_line_is_not_swallowed_by_the_end_before_it():
    assert split(retype("a\rb\nc\n", "a\n\nc\n")) == ["a\r", "\r", "c\n"]


@given(TEXTS, TEXTS)
def test_hunks_lead_from_the_old_text_to_the_new(old, new):
    lines, before, after = [line for hunk in hunks(old, new) for line in hunk], split(old), split(new)
    assert all(line.old is None or before[line.old - 1] == line.text for line in lines)
    assert all(line.new is None or after[line.new - 1] == line.text for line in lines)
    removed = {line.old for line in lines if line.kind == "removed"}
    result = [text for number, text in enumerate(before, 1) if number not in removed]
    for line in lines:
        if line.kind == "added":
            result.insert(line.new - 1, line.text)
    assert result == after


@given(RULES, RULES)
def test_a_side_that_did_nothing_gives_the_other(base, side):
    assert merge_sequences(base, base, side) == merge_sequences(base, side, base) == (side, True)
    assert merge_ordered(base, base, side) == merge_ordered(base, side, side) == tuple(side)


@given(RULES, RULES, RULES)
def test_merged_rules_keep_every_order_that_a_side_chose(base, ours, theirs):
    result = merge_ordered(base, ours, theirs)
    assert result == merge_ordered(base, theirs, ours)

    def ahead(items):
        return {(one, other) for one, other in permutations(items, 2) if items.index(one) < items.index(other)}

    if result is not None:
        assert set(result) == (set(ours) & set(theirs)) | ({*ours, *theirs} - set(base))
        for side in (ours, theirs):
            assert {pair for pair in ahead(side) - ahead(base) if set(pair) <= set(result)} <= ahead(result)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("xabc", "abcy", "xabcy"),
        ("bc", "c", "c"),
        ("axc", "abcy", "axcy"),
        ("abcx", "abcy", None),
        ("axc", "ayc", None),
        ("axbc", "bca", None),
        ("bca", "bc", None),
        ("xabc", "abcx", None),
    ],
)
def test_rules_merge_only_where_their_order_is_clear(ours, theirs, expected):
    assert merge_ordered("abc", ours, theirs) == (expected and tuple(expected))
