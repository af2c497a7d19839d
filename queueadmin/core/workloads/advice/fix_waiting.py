"""Advice for a queue whose jobs wait: up to three changes, or the nodes that would help instead."""

from collections.abc import Sequence
from functools import partial

from queueadmin.core.document import BadEdit, QueueId
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.wording import counted
from queueadmin.core.workloads.advice import nodes, wording
from queueadmin.core.workloads.advice.advice import Advice, Goal, Option, Result
from queueadmin.core.workloads.advice.search import WORTH_AN_EDIT, Found, Search
from queueadmin.core.workloads.advice.trials import Bench, is_less, is_within
from queueadmin.core.workloads.causes import CauseCode, Tally, add
from queueadmin.core.workloads.explanation import Reason, explain
from queueadmin.core.workloads.replay.wording import duration

MOST_OPTIONS = 3
ENOUGH = 0.6
"""Of the largest gain that was found. The first option has the fewest remedies that reach this."""
NEARLY_ALL = 0.9
"""Of its gain. An option that reaches this with nobody paying comes first in its place."""
MUCH_FASTER = 1.25
"""So is one that makes the jobs faster by this factor again, takes no share and costs nobody more."""


def fix_waiting(bench: Bench, target: QueueId | None = None) -> Advice:
    """With no target, for the leaf that waited most. Raises BadEdit for a queue that is unknown."""
    answer = partial(wording.advice, bench, Goal.FIX_WAITING)
    has_jobs = target and any(is_within(leaf, target) for leaf in bench.replayer.recorded)
    if target and not has_jobs and target not in bench.live.document.queues:
        raise BadEdit(f"The config does not list {target}, and it had no jobs in this period.")
    if not bench.before.queues:
        return answer(target, Result.WITHHELD, bench.why_no_figures(target))
    if target and not has_jobs:
        return answer(target, Result.NOTHING_TO_FIX, f"{target} had no jobs in this period.")
    if not (target := target or _waited_most(bench)):
        return answer(None, Result.NOTHING_TO_FIX, "No job waited in this period.")
    if reason := bench.why_no_figures(target):
        return answer(target, Result.WITHHELD, reason + _main_cause(bench, target))
    before = bench.unchanged.seconds(target)
    if not is_less(bench.fastest(target), before, WORTH_AN_EDIT):
        return _too_little(bench, target)
    reasons = _reasons(bench, target)
    is_full = any(reason.cause.code is CauseCode.CLUSTER_FULL and reason.share > 0.25 for reason in reasons)
    chosen = _chosen(Search(bench, target, spare=nodes.REPLAYS if is_full else 0).run(), before)
    if not chosen and not is_less(bench.fastest(target), before, MUCH_FASTER):
        return _too_little(bench, target)
    is_solved = chosen and chosen[0].seconds <= (before + bench.fastest(target)) / 2 and not chosen[0].trial.pays
    label = reasons[0].cause.label if reasons else ""
    more = None if is_solved or (chosen and not is_full) else nodes.nodes_needed(bench, target, label)
    options = [_option(bench, each, chosen[0], target) for each in chosen]
    if options:
        return answer(target, Result.OPTIONS, options[0].summary, options, more)
    allowed = " that the house rules allow" if bench.rules_met else ""
    summary = f"No change{allowed} was found that helps {target} without passing the waiting on to other queues."
    summary += f" {more.summary}" if more else _main_cause(bench, target)
    return answer(target, Result.NO_CONFIG_HELPS, summary, [], more)


def _waited_most(bench: Bench) -> QueueId | None:
    causes = bench.live_causes
    return max(sorted(causes), key=lambda leaf: sum(causes[leaf].values()), default=None)


def _reasons(bench: Bench, target: QueueId) -> Sequence[Reason]:
    own: Tally = {}
    for leaf in sorted(leaf for leaf in bench.live_causes if is_within(leaf, target)):
        add(own, bench.live_causes[leaf])
    return explain(WaitingCauses.require(bench.live.scheduler), own).reasons


def _main_cause(bench: Bench, target: QueueId) -> str:
    return next((f" The main cause of its waiting: {each.message}" for each in _reasons(bench, target)), "")


def _too_little(bench: Bench, target: QueueId) -> Advice:
    answer, usual = partial(wording.advice, bench, Goal.FIX_WAITING, target), bench.unchanged.seconds(target)
    if unfinished := _still_waiting(bench, target, usual):
        return answer(Result.WITHHELD, unfinished + _main_cause(bench, target))
    summary = f"{target}'s jobs waited too little for a change to be worth it. They took {duration(usual)} on average."
    return answer(Result.NOTHING_TO_FIX, summary)


def _still_waiting(bench: Bench, target: QueueId, usual: float) -> str:
    """A replay has figures only of jobs that ended, so it does not see those that are stuck."""
    end = bench.replayer.recording.period.end
    jobs = (job.application for leaf, own in bench.replayer.recorded.items() if is_within(leaf, target) for job in own)
    unfinished = (each for each in jobs if each.finished is None and each.samples and end - each.submitted > usual)
    if stuck := sum(each.samples[-1].asked_containers > each.samples[-1].held_containers for each in unfinished):
        return f"{counted(stuck, 'job')} of {target} still waited at the end. A replay measures only jobs that ended."
    return ""


def _chosen(found: list[Found], before: float) -> list[Found]:
    """The best one, and then those that differ from all before them in their way or in their outcome."""
    if not found:
        return []
    most = before - min(each.seconds for each in found)
    by_size = sorted(found, key=lambda each: len(each.limits))
    first = next(each for each in by_size if before - each.seconds >= ENOUGH * most)
    for each in (each for each in by_size if not each.moves_shares):
        if is_less(each.seconds, first.seconds, MUCH_FASTER) and not each.trial.hurts_more_than(first.trial):
            first = each
    gain = before - first.seconds
    free = (each for each in by_size if not each.trial.pays and each.limits <= first.limits)
    if first.trial.pays:
        first = next((each for each in free if before - each.seconds >= NEARLY_ALL * gain), first)
    chosen = [first]
    for each in found:
        if len(chosen) < MOST_OPTIONS and all(_differs(each, other, before) for other in chosen):
            chosen.append(each)
    return chosen


def _differs(found: Found, other: Found, before: float) -> bool:
    is_faster = is_less(found.seconds, other.seconds, WORTH_AN_EDIT)
    is_simpler = found.limits < other.limits and is_less(other.seconds, found.seconds, WORTH_AN_EDIT)
    is_other_way = found.limits.isdisjoint(other.limits) and before - found.seconds >= (before - other.seconds) / 2
    return is_faster or is_simpler or is_other_way or _is_gentler(found, other)


def _is_gentler(found: Found, other: Found) -> bool:
    return found.trial.lost < other.trial.lost / 2


def _option(bench: Bench, found: Found, first: Found, target: QueueId) -> Option:
    if found.trial.is_net_loss:
        title = "Costs more time than it saves"
    elif found is first:
        title = "Recommended"
    elif is_less(found.seconds, first.seconds, WORTH_AN_EDIT):
        title = "Gains more"
    elif _is_gentler(found, first):
        title = "Costs others less"
    else:
        title = "Changes less" if found.limits < first.limits else "Another way"
    own = [each for each in found.trial.gains if is_within(each.queue_id, target)]
    return wording.option(bench, found.trial, title, own)
