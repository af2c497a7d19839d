"""`queueadmin explain`"""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import click
import msgspec

from queueadmin.cli.inputs import Config, Inputs, file_command, print_assumed_version
from queueadmin.cli.output import Failure, print_json, say
from queueadmin.cli.recording_file import named_queue, open_recording, recording_option
from queueadmin.core import units
from queueadmin.core.document import QueueId
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.paths import is_within
from queueadmin.core.wording import counted, listing
from queueadmin.core.workloads.causes import Tally, add, tally
from queueadmin.core.workloads.explanation import Explanation, explain
from queueadmin.core.workloads.gaps import joined
from queueadmin.core.workloads.moments import causes_by_queue, last_moment
from queueadmin.core.workloads.recording import Period, Recording

MOST_QUEUES = 5
LEAST_SHARE = 0.01
"""Of the time that the first queue lost. A queue that lost less is only named."""
_YEAR_2000 = 946_684_800


def _time(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return datetime.fromisoformat(text).timestamp() if "-" in text else _seconds(text)
    except (ValueError, OverflowError):
        raise click.BadParameter("Give a time such as 2026-03-01T09:00, or seconds as in the recording.") from None


def _seconds(text: str) -> float:
    if not math.isfinite(seconds := float(text)):
        raise ValueError(text)
    return seconds


@click.command()
@click.argument("path", metavar="LIVE")
@recording_option
@click.option("--queue", help="A leaf or a parent. Without it, the queues that waited most.")
@click.option("--partition", default="", help="YuniKorn's partition, if several have this queue.")
@click.option("--from", "start", metavar="TIME", callback=_time, help="Such as 2026-03-01T09:00, in local time.")
@click.option("--to", "end", metavar="TIME", callback=_time, help="The end of the period, in the same form.")
@file_command
def command(
    inputs: Inputs,
    path: str,
    recording_path: str,
    queue: str | None,
    partition: str,
    start: float | None,
    end: float | None,
    as_json: bool,
) -> int:
    """Say which limits kept applications waiting. LIVE is the config that they ran under."""
    config = inputs.open(path)
    part = WaitingCauses.require(config.scheduler)
    if not config.source.whole:
        raise Failure(f"{path} holds only part of a config, so its limits are unknown.")
    if (verdict := config.check()).accepted is False:
        raise Failure(config.refusal(verdict))
    recording = _during(open_recording(recording_path, config), start, end)
    top = None if queue is None else named_queue(queue, partition, config, recording)
    by_leaf = causes_by_queue(part, config.document, config.environment, recording)
    by_leaf = {leaf: causes for leaf, causes in by_leaf.items() if not top or _is_below(leaf, top)}
    leaves = sorted(
        ((leaf, explain(part, causes)) for leaf, causes in by_leaf.items()), key=lambda each: -each[1].seconds
    )
    whole = explain(part, _summed(by_leaf))
    at_end = tally(part.waits(config.document, config.environment, last_moment(recording)), 1)
    at_end = {leaf: causes for leaf, causes in at_end.items() if not top or _is_below(leaf, top)}
    now = explain(part, _summed(at_end))
    notes = _notes(config, part, recording)
    if as_json:
        more = {"now": [reason.as_json() for reason in now.reasons], "cannot_show": notes}
        print_json(_json(top, whole, leaves, recording) | more | config.scheduler_json())
    else:
        _print(top, whole, leaves, recording)
        if now.reasons:
            waiting = sorted(at_end, key=lambda leaf: -sum(at_end[leaf].values()))
            _print_reasons(f"Still waiting at the end, in {listing([*map(str, waiting)], MOST_QUEUES)}", now, 3)
        for note in notes:
            say(f"Note: {note}", colour="yellow")
    print_assumed_version([config])
    return 0


def _during(recording: Recording, start: float | None, end: float | None) -> Recording:
    if start is None and end is None:
        return recording
    if start is not None and end is not None and end <= start:
        raise click.BadParameter("It must be after --from.", param_hint="--to")
    whole = recording.period
    period = Period(max(whole.start, start or 0), whole.end if end is None else min(whole.end, end))
    if period.end <= period.start:
        raise Failure(f"The recording has nothing of that period. It is {_span(whole)}.")
    return msgspec.structs.replace(recording, period=period, gaps=joined(recording.gaps, period))


def _is_below(leaf: QueueId, top: QueueId) -> bool:
    return leaf.partition == top.partition and is_within(leaf.path, top.path)


def _summed(by_leaf: Mapping[QueueId, Tally]) -> Tally:
    total: Tally = {}
    for causes in by_leaf.values():
        add(total, causes)
    return total


def _notes(config: Config, part: WaitingCauses[Any], recording: Recording) -> list[str]:
    notes = [*recording.cannot_show, *part.cannot_show(config.document, config.environment)]
    if recording.gaps:
        missed = units.duration(sum(gap.end - gap.start for gap in recording.gaps))
        notes.append(
            f"Nothing was recorded for {missed}, in {counted(len(recording.gaps), 'gap')}. That time is left out."
        )
    return [*notes, *(note.message for note in config.notes)]


def _json(
    top: QueueId | None, whole: Explanation, leaves: list[tuple[QueueId, Explanation]], recording: Recording
) -> dict[str, object]:
    def of(queue: QueueId | None, explanation: Explanation) -> dict[str, object]:
        return {
            "partition": queue.partition if queue else "",
            "queue": queue and queue.path,
            "waiting_seconds": round(explanation.seconds, 1),
            "causes": [reason.as_json() for reason in explanation.reasons],
        }

    return of(top, whole) | {
        "queues": [of(*each) for each in leaves],
        "period": recording.period._asdict(),
        "gaps": [gap._asdict() for gap in recording.gaps],
    }


def _print(
    top: QueueId | None, whole: Explanation, leaves: list[tuple[QueueId, Explanation]], recording: Recording
) -> None:
    span = _span(recording.period)
    if not leaves:
        say(f"No waiting was recorded{f' in {top}' if top else ''} {span}.", bold=True)
        return
    say(f"Time that applications lost by waiting, {span}:")
    main = [each for each in leaves[:MOST_QUEUES] if each[1].seconds >= LEAST_SHARE * leaves[0][1].seconds]
    for queue, explanation in [(top, whole)] if top else main:
        _print_reasons(f"{queue}: {units.duration(explanation.seconds)}", explanation, 5 if top else 3)
    others = leaves[len(main) :] if not top else [each for each in leaves if each[0] != top]
    if others:
        shown = ", ".join(f"{queue} ({units.duration(each.seconds)})" for queue, each in others[:MOST_QUEUES])
        say()
        say(f"{'Most of it in' if top else 'Next'}: {shown}. Ask about one with --queue.")


def _print_reasons(heading: str, explanation: Explanation, most: int) -> None:
    say()
    say(heading, bold=True)
    for reason in explanation.main(most):
        say(f"  {reason.share:4.0%}  {reason.title}. {reason.message}")


def _span(period: Period) -> str:
    if period.start < _YEAR_2000:
        return f"from second {period.start:.0f} to {period.end:.0f}"
    start, end = (datetime.fromtimestamp(time, UTC).astimezone() for time in period)
    return f"from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M %Z}"
