"""Which item of a new list is which of the old one, so that an item that changes keeps its own comments."""

from collections.abc import Iterator, Sequence

LOOK_AHEAD = 20


def paired(old: Sequence[str], new: Sequence[str], *, only_equal: bool) -> dict[int, int]:
    """From positions in `new` to positions in `old`. Both rise together."""
    # Imported here because it is slow to load, and only edits of lists need it.
    from rapidfuzz.distance import LCSseq

    found: dict[int, int] = {}
    start = new_start = 0
    for same in LCSseq.opcodes(old, new).as_matching_blocks():
        before, after = old[start : same.a], new[new_start : same.b]
        if not only_equal and len(after) <= len(before):
            found |= {new_start + at: start + other for at, other in enumerate(_likest(after, before))}
        elif not only_equal:
            found |= {new_start + other: start + at for at, other in enumerate(_likest(before, after))}
        start, new_start = same.a + same.size, same.b + same.size
        found.update(zip(range(same.b, new_start), range(same.a, start), strict=True))
    return found


def _likest(fewer: Sequence[str], more: Sequence[str]) -> Iterator[int]:
    """For each of `fewer`, a position in `more` that leaves room for the rest."""
    from rapidfuzz import fuzz

    position = 0
    for number, text in enumerate(fewer):
        last = min(position + LOOK_AHEAD, len(more) - len(fewer) + number)
        scores = [fuzz.ratio(text[:1000], other[:1000]) for other in more[position : last + 1]]
        position += scores.index(max(scores))
        yield position
        position += 1
