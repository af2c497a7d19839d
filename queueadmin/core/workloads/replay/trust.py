"""Whether a replay deserves to give figures: is there enough history, and does the model give it back?"""

from collections.abc import Iterable, Mapping, Sequence

from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.wording import counted
from queueadmin.core.workloads.recording import Recording
from queueadmin.core.workloads.replay.correction import Known
from queueadmin.core.workloads.replay.figures import Fared, figures_of
from queueadmin.core.workloads.replay.prediction import Match, Quality
from queueadmin.core.workloads.replay.wording import duration, is_noticeable

SHORTEST_SECONDS = 1800
FEWEST_JOBS = 10
MOST_GAPS = 0.25
CLOSE = 1.25
"""A job's two times are close if they differ by at most this factor, or by a poll."""
GOOD, POOR = 1.15, 1.5
"""The factors between the two mean times."""


def too_little(recording: Recording, ended: int) -> str:
    """Why the recording is not enough. `ended` counts the jobs that began and ended in it."""
    start, end = recording.period
    unseen = sum(max(0, min(gap.end, end) - max(gap.start, start)) for gap in recording.gaps)
    if ended < FEWEST_JOBS:
        jobs = f"Only {counted(ended, 'job')}" if ended else "No job"
        return f"{jobs} began and ended in this period. A replay needs at least {FEWEST_JOBS}."
    if end - start < SHORTEST_SECONDS:
        return f"The history covers only {duration(end - start)}. A replay needs {duration(SHORTEST_SECONDS)} or more."
    if unseen > MOST_GAPS * (end - start):
        part = units.percent(unseen / (end - start), 0)
        return f"Nothing was recorded for {part} of this period. Choose a period with fewer gaps."
    return ""


def match_of(jobs: Iterable[Known], poll_seconds: float) -> Match | None:
    """None if no job began and ended in the period."""
    count = close = stopped = 0
    recorded_sum = replayed_sum = 0.0
    for job, recorded, replayed in jobs:
        if (real := recorded.total) is None or replayed.is_unknown:
            continue
        count += 1
        if replayed.finished is None:
            stopped += 1
            continue
        total = replayed.finished - job.submitted
        recorded_sum, replayed_sum = recorded_sum + real, replayed_sum + total
        close += _is_within(real, total, CLOSE, poll_seconds)
    if not count:
        return None
    real, total = recorded_sum / max(1, count - stopped), replayed_sum / max(1, count - stopped)
    if stopped > count / 10 or close < count / 5 or not _is_within(real, total, POOR, poll_seconds):
        quality = Quality.POOR
    else:
        is_good = close >= count * 0.7 and _is_within(real, total, GOOD, poll_seconds / 2)
        quality = Quality.GOOD if is_good else Quality.FAIR
    return Match(
        quality=quality,
        close_share=round(close / count, 3),
        recorded_mean_seconds=round(real, 1),
        replayed_mean_seconds=round(total, 1),
    )


def overall_quality(matches: Mapping[QueueId, Match], jobs: Mapping[QueueId, int]) -> Quality:
    """By the number of jobs, so that one slow queue does not take the figures from all the others."""
    share = dict.fromkeys(Quality, 0.0)
    in_all = sum(jobs[queue] for queue in matches)
    for queue, match in matches.items():
        share[match.quality] += jobs[queue] / in_all
    if share[Quality.POOR] > 0.5:
        return Quality.POOR
    return Quality.GOOD if share[Quality.GOOD] >= 0.8 else Quality.FAIR


def fare_alike(one: Sequence[Fared], other: Sequence[Fared]) -> bool:
    """Would a prediction tell the same of a queue's jobs in both replays?"""
    left, right = figures_of(one), figures_of(other)
    if (left.rejected, left.never_finished) != (right.rejected, right.never_finished):
        return False
    return not is_noticeable(left.mean_total_seconds or 0, right.mean_total_seconds or 0)


def _is_within(one: float, other: float, factor: float, seconds: float) -> bool:
    return abs(one - other) <= seconds or max(one, other) <= factor * min(one, other)
