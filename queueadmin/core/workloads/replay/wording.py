"""A prediction in sentences."""

from collections.abc import Sequence

from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.wording import counted, listing, of_label
from queueadmin.core.workloads.replay.prediction import Match, Quality, QueuePrediction, WhatIf

NOTICEABLE = 1.1
"""The factor by which a mean time must change to be told. It must also change by `NOTICEABLE_SECONDS`."""
NOTICEABLE_SECONDS = 5
_UNITS = (("day", 86_400, 259_200), ("hour", 3600, 5970), ("minute", 60, 120))
"""Each with its seconds, and the time from which it is used. As in the tables, what rounds to 100 minutes is hours."""


def duration(seconds: float) -> str:
    return " ".join(_measure(seconds))


def _measure(seconds: float, places: int = 0) -> tuple[str, str]:
    name, size = next(((name, size) for name, size, least in _UNITS if seconds >= least), ("second", 1))
    amount = units.number(seconds / size, places + (size > 60 and seconds < 10 * size))
    return amount, name + "s" * (amount != "1")


def instead_of(new: float, old: float) -> str:
    """Such as "6 minutes instead of 41"."""
    places = int(_measure(new) == _measure(old))
    (amount, unit), (old_amount, old_unit) = _measure(new, places), _measure(old, places)
    return f"{amount} {unit} instead of {old_amount}" + (f" {old_unit}" if old_unit != unit else "")


def is_noticeable(old: float, new: float) -> bool:
    return abs(new - old) >= NOTICEABLE_SECONDS and max(old, new) >= NOTICEABLE * min(old, new)


def times(queue: QueuePrediction) -> tuple[float, float] | None:
    """Its mean total time before and after, if that changes noticeably."""
    old, new = (each and each.mean_total_seconds for each in (queue.before, queue.predicted))
    return (old, new) if isinstance(old, float) and isinstance(new, float) and is_noticeable(old, new) else None


def newly(queue: QueuePrediction) -> tuple[int, int]:
    """How many more of its jobs are rejected, and how many more never finish."""
    if not (queue.before and queue.predicted):
        return 0, 0
    old, new = queue.before, queue.predicted
    return max(0, new.rejected - old.rejected), max(0, new.never_finished - old.never_finished)


def summary(queues: Sequence[QueuePrediction], what_if: WhatIf) -> str:
    """`queues` has those that change most first."""
    sentences = []
    for index, fate in enumerate(("been rejected", "never finished")):
        if hit := [queue for queue in queues if newly(queue)[index]]:
            jobs = counted(sum(newly(queue)[index] for queue in hit), "job")
            sentences.append(f"{jobs} of {listing([_name(queue) for queue in hit], 3)} would have {fate}.")
    changed = [(queue, pair) for queue in queues if (pair := times(queue))]
    # The largest change comes first, and then the largest in the other direction, so that a loss is never left out.
    opposite = [each for each in changed if (each[1][1] > each[1][0]) != (changed[0][1][1] > changed[0][1][0])]
    told = [*changed[:1], *(opposite or changed[1:])[:1]]
    without = [_name(queue) for queue in queues if queue.withheld]
    if told:
        verbs = ("jobs would have finished in", "in")
        parts = (
            f"{_name(q)}'s {verb} {instead_of(new, old)}" for (q, (old, new)), verb in zip(told, verbs, strict=False)
        )
        sentences.append("; ".join(parts) + ".")
        if more := len(changed) - len(told):
            sentences.append(f"The times of {counted(more, 'more queue')} would have changed too.")
    elif not sentences:
        which = "In the queues that have figures, jobs" if without else "Every queue's jobs"
        sentences.append(f"{which} would have taken about as long as before.")
    if without:
        sentences.append(f"There is no figure for {listing(without, 3)}.")
    text = " ".join(sentences)
    if not what_if:
        return text
    return f"With {supposing(what_if)}, {text[0].lower() if text.startswith(('Every ', 'In ')) else text[0]}{text[1:]}"


def supposing(what_if: WhatIf) -> str:
    """Such as "4 more nodes and 2 times the jobs of root.etl"."""
    parts = []
    if nodes := what_if.nodes:
        parts.append(
            counted(abs(nodes.count), "fewer node" if nodes.count < 0 else "more node") + of_label(nodes.label)
        )
    if load := what_if.load:
        parts.append(f"{units.number(load.factor)} times the jobs of {load.queue}")
    return " and ".join(parts)


def match_sentence(match: Match) -> str:
    if not (match.close_share or match.recorded_mean_seconds):
        return "A replay of what really ran matches the recording poorly: none of the jobs can finish in it."
    how = {Quality.GOOD: "well", Quality.FAIR: "roughly", Quality.POOR: "poorly"}[match.quality]
    return (
        f"A replay of what really ran matches the recording {how}: {units.percent(match.close_share, 0)} of the jobs "
        f"take about their real time, and the mean is {duration(match.replayed_mean_seconds)} against a real "
        f"{duration(match.recorded_mean_seconds)}."
    )


def poor_match(match: Match) -> str:
    if not match.recorded_mean_seconds:
        return f"{match_sentence(match)} They probably ran under another config, or on other nodes."
    return f"{match_sentence(match)} Something that the replay does not know decided these times."


def _name(queue: QueuePrediction) -> str:
    return str(QueueId(queue.partition, queue.queue))
