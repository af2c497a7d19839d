"""The cases of each cause on YARN, and how they are told to people."""

from enum import StrEnum

from queueadmin.core.workloads.causes import Cause
from queueadmin.schedulers.yarn.reporting import PREEMPTION


class Kind(StrEnum):
    """These values are stored."""

    FACTOR = "factor"
    WEIGHT = "weight"
    SHARING = "sharing"
    QUEUE_MASTERS = "queue-masters"
    USER_MASTERS = "user-masters"
    QUEUE_PARALLEL = "queue-parallel"
    USER_PARALLEL = "user-parallel"
    CEILING = "ceiling"
    GUARANTEE_USED = "guarantee-used"
    LENT = "lent"
    NO_PREEMPTION = "no-preemption"
    EXEMPT = "exempt"
    OWN_JOBS = "own-jobs"
    TOO_SMALL = "too-small"
    NO_NODES = "no-nodes"
    NO_ACCESS = "no-access"
    NO_SHARE = "no-share"
    NO_LABELLED_NODES = "no-labelled-nodes"
    TOO_LARGE = "too-large"
    NO_LIMIT = "no-limit"
    UNSIZED = "unsized"
    UNLISTED = "unlisted"


_SENTENCES = {
    Kind.FACTOR: "One user held all that a user may hold{on}. {Setting}.",
    Kind.WEIGHT: "One user held all that their weight allows{on}. {Setting}.",
    Kind.SHARING: "One user held more than their part{on} while other users asked for more. {Setting}.",
    Kind.QUEUE_MASTERS: "The queue had no room for another application master{on}. {Setting}.",
    Kind.USER_MASTERS: (
        "One user had no room for another application master{on}. {Setting}. "
        "A user's room also grows with the queue's capacity and user-limit-factor."
    ),
    Kind.QUEUE_PARALLEL: "{queue} ran as many applications as it may. Its {setting} was {value}.",
    Kind.USER_PARALLEL: "One user ran as many applications as a user may, in all queues together. {Setting}.",
    Kind.CEILING: "{queue} was at its ceiling{on}. Its {setting} was {value}.",
    Kind.GUARANTEE_USED: "{Nodes} full, and {queue} already had its guarantee. Its {setting} was {value}.",
    Kind.LENT: "{Nodes} full before {queue} had its guarantee. It waited for containers to end or be preempted.",
    Kind.NO_PREEMPTION: (
        f"{{Nodes}} full before {{queue}} had its guarantee. Nothing was taken back, because {PREEMPTION} was off."
    ),
    Kind.EXEMPT: "{Nodes} full, and what {queue} had borrowed could not be taken back. Its {setting} was {value}.",
    Kind.OWN_JOBS: "{Nodes} full, and jobs of {queue} waited behind its other jobs. Its {setting} was {value}.",
    Kind.TOO_SMALL: "{Nodes} full, and no other queue held more than its guarantee.",
    Kind.NO_NODES: "The cluster had no usable node without a label.",
    Kind.NO_ACCESS: "Jobs asked for the label {label}, which their queue may not use. {Setting}.",
    Kind.NO_SHARE: "Jobs asked for the label {label}, of which their queue may have nothing. {Setting}.",
    Kind.NO_LABELLED_NODES: "Jobs asked for the label {label}, and no usable node had it.",
    Kind.TOO_LARGE: "Jobs asked for containers of {value}. No node{with_label} is that large.",
    Kind.NO_LIMIT: (
        "The queue and the cluster had room. "
        "Usually the containers were about to start, or waited for a certain node or rack."
    ),
    Kind.UNSIZED: "Most limits are parts of the cluster, and its size is unknown.",
    Kind.UNLISTED: "The config has no leaf queue {queue}.",
}


def describe(cause: Cause) -> str:
    setting = f"The {cause.setting} of {cause.queue}" if cause.queue else f"The general {cause.setting}"
    return _SENTENCES[Kind(cause.kind)].format(
        queue=cause.queue,
        setting=cause.setting,
        value=cause.value,
        label=cause.label,
        Setting=f"{setting} was {cause.value}",
        Nodes=f"The {cause.label} nodes were" if cause.label else "The cluster was",
        on=f" on the {cause.label} nodes" * bool(cause.label),
        with_label=f" with the label {cause.label}" * bool(cause.label),
    )
