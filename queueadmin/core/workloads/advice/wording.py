"""The advice and its options, in sentences."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from queueadmin.core import diff, units
from queueadmin.core.document import Document, QueueId
from queueadmin.core.scheduler import Share
from queueadmin.core.wording import counted, listing
from queueadmin.core.workloads.advice.advice import (
    Advice,
    EditedSetting,
    Effect,
    Goal,
    MoreNodes,
    Option,
    Result,
    with_settings,
)
from queueadmin.core.workloads.advice.trials import Bench, Trial
from queueadmin.core.workloads.replay.wording import instead_of


def advice(
    bench: Bench,
    goal: Goal,
    queue: QueueId | None,
    result: Result,
    summary: str,
    options: Sequence[Option] = (),
    nodes: MoreNodes | None = None,
) -> Advice:
    has_figures = result is not Result.WITHHELD
    return Advice(
        goal=goal,
        result=result,
        summary=summary,
        partition=queue.partition if queue else "",
        queue=queue.path if queue else "",
        period=bench.replayer.recording.period,
        options=list(options),
        nodes=nodes,
        notes=_notes(bench) if has_figures else [],
        match=bench.replayer.match if has_figures else None,
        replays=bench.replays,
    )


def option(bench: Bench, trial: Trial, title: str, first: Sequence[Effect] = ()) -> Option:
    """`first` are the gains to name before any others."""
    gains = [*first, *(each for each in trial.gains if each not in first)]
    live = bench.live.document
    changed = (setting for entry in diff.diff(live, trial.document) for setting in entry.settings)
    settings = [EditedSetting(*each.address, each.old, each.new) for each in changed]
    return Option(
        title=title,
        summary=" ".join(_effects(trial, gains)),
        edits=list(_edits(bench, trial.document)),
        gains=gains,
        pays=trial.pays,
        warnings=bench.warnings(trial.document),
        settings=settings,
        checksum=with_settings(live, settings).checksum,
    )


def sizing(bench: Bench, trial: Trial, title: str) -> Option:
    """New shares often change no job's time, so it also says whose guarantee changes most."""
    old, new = bench.live.verdict.shares, bench.checked(trial.document).verdict.shares
    leaves = (queue for queue, place in trial.document.queues.items() if queue in old and not place.children)
    sizes = {queue: [_guarantee(side.get(queue, {})) for side in (old, new)] for queue in leaves}
    ordered = sorted(sizes, key=lambda queue: sizes[queue][1] - sizes[queue][0])
    moves = [
        f" {queue}'s guarantee {verb} most, from {units.size(sizes[queue][0])} to {units.size(sizes[queue][1])}."
        for queue, verb, sign in ((ordered[-1], "grows", 1), (ordered[0], "shrinks", -1))
        if sign * (sizes[queue][1] - sizes[queue][0]) > 0
    ]
    found = option(bench, trial, title)
    return replace(found, summary=found.summary + "".join(moves))


def _guarantee(shares: Mapping[str, Share]) -> int:
    return sum(share.guaranteed.get(units.MEMORY, 0) for share in shares.values())


def _effects(trial: Trial, gains: list[Effect]) -> Iterator[str]:
    if gains:
        yield f"{gains[0].queue_id}'s jobs would have finished in {_times(gains[0])}."
    if gains[1:]:
        yield f"{listing(_names(gains[1:]), 3)} would have gained too."
    if trial.pays:
        yield f"{trial.pays[0].queue_id} pays: {_times(trial.pays[0])}."
        if trial.pays[1:]:
            yield f"{listing(_names(trial.pays[1:]), 3)} would have been slower too."
    else:
        which = "No queue that has figures" if trial.unjudged else "No queue"
        yield f"{which} would have been slower." if gains else f"{which} would have been slower or faster."
    if preempted := [each for each in trial.effects if each.more_preempted]:
        more = counted(sum(each.more_preempted for each in preempted), "more preemption")
        yield f"It causes about {more} in {listing(_names(preempted), 3)}."


def _times(effect: Effect) -> str:
    return instead_of(effect.predicted_seconds, effect.before_seconds)


def _names(effects: Sequence[Effect]) -> list[str]:
    return [str(each.queue_id) for each in effects]


def _edits(bench: Bench, document: Document) -> Iterator[str]:
    live = bench.live.document
    for entry in diff.diff(live, document):
        scalars = [_edit(each) for each in entry.settings if isinstance(each.new, str)]
        if scalars:
            yield f"In {entry.queue if entry.queue.path else 'the general settings'}, {listing(scalars, len(scalars))}"
        for setting in (each for each in entry.settings if isinstance(each.new, tuple)):
            yield from bench.part.describe_list(live, document, setting.address)


def _edit(setting: diff.SettingDiff) -> str:
    if isinstance(setting.old, str):
        return f"change {setting.address.key} from {setting.old.strip()} to {setting.new}"
    return f"set {setting.address.key} to {setting.new}"


def _notes(bench: Bench) -> list[str]:
    found = []
    if bench.rules_met:
        names = listing([f"“{name}”" for name in bench.rules_met])
        found.append(
            f"Some changes were left out, because of the house rule{'s' * (len(bench.rules_met) > 1)} {names}."
        )
    if unjudged := bench.unchanged.unjudged:
        names = listing(list(map(str, unjudged)), 4)
        found.append(f"There is no figure for {names}, so the effect there is unknown.")
    if bench.ran_out:
        found.append(f"The search stopped after {bench.replays} replays, so a smaller or better change may exist.")
    return found
