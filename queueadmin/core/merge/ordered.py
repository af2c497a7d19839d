"""Lists whose order matters, such as placement rules."""

from collections import Counter
from collections.abc import Sequence

from queueadmin.core.lines import merge_sequences


def merge_ordered(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str], *, stack: bool = False
) -> tuple[str, ...] | None:
    """None when the order, or an item's fate, is unclear. With `stack`, theirs go first where both add in one place."""
    before, mine, live = map(Counter, (base, ours, theirs))
    if any(len({before[item], mine[item], live[item]}) == 3 for item in mine):
        return None
    due = Counter({item: live[item] if mine[item] == before[item] else mine[item] for item in mine | live})
    # What both removed is taken out first, so that it does not make their edits overlap.
    dropped = {item for item in before if not mine[item] and not live[item]}
    base = [item for item in base if item not in dropped]
    merged, clean = merge_sequences(base, ours, theirs, stack=stack)
    # Stacked edits both hold what both added, of which one copy stays.
    orders = (_last_copies(merged[::-1], due)[::-1], _last_copies(merged, due)) if stack else (merged,)
    for order in orders if clean else ():
        # A move reads as a removal and an insertion, and could so revive an item that the other side removed.
        if Counter(order) == due and all(_keeps_order(base, side, order) for side in (ours, theirs)):
            return tuple(order)
    return None


def _last_copies(items: list[str], due: Counter[str]) -> list[str]:
    spare, kept = Counter(items) - due, []
    for item in items:
        if spare[item]:
            spare[item] -= 1
        else:
            kept.append(item)
    return kept


def _keeps_order(base: Sequence[str], side: Sequence[str], merged: Sequence[str]) -> bool:
    """Does each item that the side added or moved still have the same of that side's items ahead of it?"""
    old, shared = set(base), set(side) & set(merged)
    wanted, got, was = ([item for item in dict.fromkeys(each) if item in shared] for each in (side, merged, base))
    placed = _undisturbed(wanted, got)
    unmoved = _undisturbed([item for item in wanted if item in old], was)
    return all(item in placed or item in unmoved for item in wanted)


def _undisturbed(first: list[str], second: list[str]) -> set[str]:
    """Of two orders of the same items, those with the same others ahead of them in both."""
    places = {item: place for place, item in enumerate(second)}
    found, furthest = set(), -1
    for place, item in enumerate(first):
        if places[item] == place > furthest:
            found.add(item)
        furthest = max(furthest, places[item])
    return found
