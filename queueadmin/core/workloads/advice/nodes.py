"""How many more nodes would take away half of a queue's waiting."""

from queueadmin.core.document import QueueId
from queueadmin.core.wording import counted, of_label
from queueadmin.core.workloads.advice.advice import MoreNodes
from queueadmin.core.workloads.advice.trials import Bench
from queueadmin.core.workloads.replay.prediction import NodeChange, WhatIf
from queueadmin.core.workloads.replay.wording import instead_of

REPLAYS = 7
MOST_TIMES = 4
"""The nodes that are tried, as a multiple of those that there are."""


def nodes_needed(bench: Bench, target: QueueId, label: str) -> MoreNodes | None:
    """None if even several times the nodes would not do it."""
    nodes = bench.live.environment.nodes or ()
    have = sum(node.label == label and node.partition in ("", target.partition) for node in nodes if node.usable)
    partition = target.partition if any(node.partition for node in nodes) else ""
    before = bench.unchanged.seconds(target)
    enough = (before + bench.fastest(target)) / 2
    too_few, best = 0, None
    count = (have + 1) // 2
    while too_few < count <= MOST_TIMES * have and not (best and count >= best[0]):
        if not (trial := bench.trial(bench.live.document, WhatIf(NodeChange(count, label, partition)))):
            break
        if (seconds := trial.seconds(target)) <= enough:
            best = count, seconds
        else:
            too_few = count
        count = (too_few + best[0]) // 2 if best else 2 * count
    if not best:
        return None
    count, seconds = best
    more = f"{counted(count, 'more node')}{of_label(label)}"
    summary = f"With {more} and the live config, {target}'s jobs would have finished in {instead_of(seconds, before)}."
    return MoreNodes(
        count=count, label=label, before_seconds=round(before, 1), predicted_seconds=round(seconds, 1), summary=summary
    )
