"""Keep both sides' comments and layout in a result whose meaning is already settled."""

from collections import Counter
from typing import Any

from queueadmin.core.diff import edits_between
from queueadmin.core.document import AddComment, BadEdit, Document
from queueadmin.core.findings import Unreadable
from queueadmin.core.lines import merge_sequences, split
from queueadmin.core.merge.sides import Sides
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment


def with_both_layouts(scheduler: Scheduler[Any], sides: Sides, settled: Document) -> Document:
    result = _by_lines(scheduler, sides, settled) or settled
    have, had = (Counter(comment.text for comment in document.comments) for document in (result, sides.base))
    missing = []
    for side in (sides.ours, sides.theirs):
        wanted = Counter(comment.text for comment in side.comments)
        for comment in side.comments:
            if wanted[comment.text] > max(had[comment.text], have[comment.text]):
                have[comment.text] += 1
                missing.append(AddComment(comment))
    return result.edit(missing) if missing else result


def _by_lines(scheduler: Scheduler[Any], sides: Sides, settled: Document) -> Document | None:
    """A line merge also carries what is no setting, such as descriptions. It is corrected, and never trusted."""
    lines, _ = merge_sequences(*(split(side.text) for side in (sides.base, sides.ours, sides.theirs)))
    try:
        rough: Document = scheduler.read(scheduler.encode("".join(lines)))
        corrections = edits_between(rough, settled)
        result = rough.edit(corrections) if corrections else rough
    except (Unreadable, BadEdit):
        return None
    if result.data == settled.data:
        return settled
    mended, plain = (
        Counter(finding.code for finding in scheduler.check(document, Environment()).findings)
        for document in (result, settled)
    )
    return result if mended <= plain and not edits_between(result, settled) else None
