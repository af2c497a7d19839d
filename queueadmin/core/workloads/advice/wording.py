"""The advice and its options, in sentences."""

from collections.abc import Iterator, Sequence

from queueadmin.core import diff
from queueadmin.core.document import Document, QueueId
from queueadmin.core.wording import listing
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
    if trial.is_net_loss:
        yield "In all, more time is lost than gained."
    if trial.more_preempted:
        counts = [f"{count:,} in {queue}" for queue, count in trial.more_preempted.items()]
        yield f"There would have been more preemptions: {listing(counts, 4)}."


def _times(effect: Effect) -> str:
    return instead_of(effect.predicted_seconds, effect.before_seconds)


def _names(effects: Sequence[Effect]) -> list[str]:
    return [str(each.queue_id) for each in effects]


def _edits(bench: Bench, document: Document) -> Iterator[str]:
    live = bench.live.document
    for entry in diff.diff(live, document):
        if scalars := [each for each in entry.settings if isinstance(each.new, str)]:
            yield f"In {entry.queue if entry.queue.path else 'the general settings'}, {_edit(scalars)}"
        for setting in (each for each in entry.settings if isinstance(each.new, tuple)):
            yield from bench.part.describe_list(live, document, setting.address)


def _edit(settings: list[diff.SettingDiff]) -> str:
    changed = [f"{one.address.key} from {one.old.strip()} to {one.new}" for one in settings if isinstance(one.old, str)]
    added = [f"{one.address.key} to {one.new}" for one in settings if not isinstance(one.old, str)]
    return ", and ".join(
        f"{verb} {listing(some, len(some))}" for verb, some in (("change", changed), ("set", added)) if some
    )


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
    if not bench.replayer.has_always_run(bench.live.document):
        found.append("The live config did not run for the whole period, so its times are from a replay too.")
    if assumption := bench.replayer.assumption:
        found.append(f"The replay cannot know {assumption[0].lower()}{assumption[1:]}")
    return [*found, *bench.replayer.recording.cannot_show]
