"""When a recording's polls were made: as its file says, or else as its samples show."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median_low

from msgspec.structs import astuple

from queueadmin.core.workloads.files.lines import Coverage
from queueadmin.core.workloads.recording import Period, RecordedApplication

USUAL_POLL_SECONDS = 30
GAP_POLLS = 3
"""A poll can be late, so only a silence of more than this many polls is a gap."""


def merged(periods: Iterable[Period]) -> list[Period]:
    """In order, with those that touch or overlap made one."""
    found: list[Period] = []
    for period in sorted(periods):
        if found and period.start <= found[-1].end:
            found[-1] = Period(found[-1].start, max(found[-1].end, period.end))
        else:
            found.append(period)
    return found


def joined(parts: Sequence[Coverage]) -> Coverage:
    """Of several downloads in one file. The time between two of them is a gap."""
    periods = merged(part.period for part in parts)
    between = (Period(earlier.end, later.start) for earlier, later in pairwise(periods))
    return Coverage(
        period=Period(periods[0].start, periods[-1].end),
        poll_seconds=max(part.poll_seconds for part in parts),
        gaps=tuple(merged([*between, *(gap for part in parts for gap in part.gaps)])),
        cannot_show=tuple(dict.fromkeys(sentence for part in parts for sentence in part.cannot_show)),
    )


def inferred(applications: Sequence[RecordedApplication]) -> Coverage:
    polls = sorted({sample.at for each in applications for sample in each.samples})
    times = [
        time for each in applications for time in (each.submitted, each.started, each.finished) if time is not None
    ]
    period = Period(min(times + polls[:1]), max(times + polls[-1:]))
    if not polls:
        unsampled = "The recording has no samples, so it does not show what running applications asked for."
        return Coverage(period=period, poll_seconds=USUAL_POLL_SECONDS, cannot_show=(unsampled,))
    changes = [change for each in applications for change in _changes(each)]
    steps = [end - start for start, end in changes or pairwise(polls)]
    poll_seconds = max(0.001, median_low(steps or [USUAL_POLL_SECONDS]))
    unseen = [*changes, *(stretch for each in applications for stretch in _unsampled_ends(each))]
    longest = GAP_POLLS * poll_seconds
    stretches = merged(each for each in unseen if each.end - each.start > longest)
    gaps = (gap for stretch in stretches for gap in _between_polls(stretch, polls) if gap.end - gap.start > longest)
    return Coverage(period=period, poll_seconds=poll_seconds, gaps=tuple(gaps))


def _changes(application: RecordedApplication) -> Iterator[Period]:
    """Equal samples may be left out, so only two that differ are surely from polls that followed each other."""
    for earlier, later in pairwise(application.samples):
        if earlier.at < later.at and astuple(earlier)[1:] != astuple(later)[1:]:
            yield Period(earlier.at, later.at)


def _unsampled_ends(application: RecordedApplication) -> Iterator[Period]:
    """When it was there for any poll to see, and none did."""
    if samples := application.samples:
        yield Period(application.submitted, samples[0].at)
    if application.finished is not None:
        yield Period(samples[-1].at if samples else application.submitted, application.finished)


def _between_polls(stretch: Period, polls: list[float]) -> Iterator[Period]:
    inside = polls[bisect_right(polls, stretch.start) : bisect_left(polls, stretch.end)]
    return (Period(*pair) for pair in pairwise([stretch.start, *inside, stretch.end]))
