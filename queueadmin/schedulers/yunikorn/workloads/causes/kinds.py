"""The cases of each cause on YuniKorn, and how they are told to people."""

from enum import StrEnum

from msgspec.structs import replace

from queueadmin.core.workloads.causes import Cause, CauseCode
from queueadmin.schedulers.yunikorn.namespaces.annotations import MAX_APPS, QUOTA


class Kind(StrEnum):
    """These values are stored."""

    LIMIT_ENTRY = "limit"
    UNNAMED_LIMIT = "unnamed-limit"
    OWN = "own"
    TEMPLATE = "template"
    NAMESPACE = "namespace"
    NOT_IN_CONFIG = "not-in-config"
    UNNAMED_COUNT = "unnamed-count"
    UNNAMED_MAX = "unnamed-max"
    ABOVE_LIMIT = "above"
    """Follows one of the first kinds, when a single pod is larger than that limit."""
    NO_GUARANTEE = "no-guarantee"
    GUARANTEE_USED = "guarantee-used"
    LENT = "lent"
    TEMPLATE_GUARANTEE = "template-guarantee"
    NAMESPACE_GUARANTEE = "namespace-guarantee"
    NO_PREEMPTION = "no-preemption"
    SCATTERED = "scattered"
    CORDONED = "cordoned"
    NO_NODES = "no-nodes"
    TOO_LARGE = "too-large"
    SELECTOR = "selector"
    TAINT = "taint"
    AFFINITY = "affinity"
    VOLUME = "volume"
    PREDICATE = "predicate"
    NO_LIMIT = "no-limit"
    UNSIZED = "unsized"
    NO_GROUPS = "no-groups"
    NO_PARTITION = "no-partition"


_REFUSED = "The nodes that had room refused the pods"
_SOURCES = {
    Kind.LIMIT_ENTRY: "The limits of {queue} allowed {value}.",
    Kind.OWN: "Its {setting} was {value}.",
    Kind.TEMPLATE: "The {setting} of {queue} was {value}.",
    Kind.NAMESPACE: "The annotation {annotation} allowed {value}.",
    Kind.NOT_IN_CONFIG: "Its limit of {value} was from a namespace's annotation or from an earlier config.",
}
_SENTENCES = {
    Kind.UNNAMED_LIMIT: "A user or a group was at one of its limits. The recording does not show at which.",
    Kind.UNNAMED_COUNT: "A queue ran as many applications as it may. The recording does not show which.",
    Kind.UNNAMED_MAX: "Pods did not fit in a queue's max, or in the cluster. The recording does not show which.",
    Kind.NO_GUARANTEE: "The cluster was full, and {queue} could not take room back, because its {setting} was not set.",
    Kind.GUARANTEE_USED: "The cluster was full, and {queue} had used up its guarantee. Its {setting} was {value}.",
    Kind.LENT: (
        "The cluster was full before {queue} had its guarantee. It waited for pods to end or be preempted. "
        "Its {setting} was {value}."
    ),
    Kind.TEMPLATE_GUARANTEE: (
        "The cluster was full. An auto-created queue could take back only its guarantee, "
        "and the {setting} of {queue} was {value}."
    ),
    Kind.NAMESPACE_GUARANTEE: (
        "The cluster was full. {queue} could take back only its guarantee, which was {value}. "
        "A namespace's annotation or an earlier config set that."
    ),
    Kind.NO_PREEMPTION: (
        "The cluster was full before a queue had its guarantee. Nothing was taken back, because {setting} was {value}."
    ),
    Kind.SCATTERED: "No node had room for a pod. What was free was spread over the nodes in smaller pieces.",
    Kind.CORDONED: "Only cordoned nodes had room for the pods.",
    Kind.NO_NODES: "The partition had no usable node.",
    Kind.TOO_LARGE: "Pods asked for {value}. No usable node had that much.",
    Kind.SELECTOR: f"{_REFUSED}, because of the pods' nodeSelector or nodeAffinity. No queue setting changes this.",
    Kind.TAINT: f"{_REFUSED}, because the pods do not tolerate their taints. No queue setting changes this.",
    Kind.AFFINITY: f"{_REFUSED}, because of pod affinity or topologySpreadConstraints. No queue setting changes this.",
    Kind.VOLUME: f"{_REFUSED}, because of the pods' volumes. No queue setting changes this.",
    Kind.PREDICATE: f"{_REFUSED}. kubectl describe pod says why. No queue setting changes this.",
    Kind.NO_LIMIT: (
        "The queue and the cluster had room. "
        "Usually the pods were about to be placed, or a node was reserved for another pod."
    ),
    Kind.UNSIZED: "No limit in the config was reached, and the size of the cluster is unknown.",
    Kind.NO_GROUPS: "It may be a limit for a group, but the recording has no groups.",
    Kind.NO_PARTITION: "The config has no partition {partition}.",
}


def of_gang(cause: Cause, placed: int, needed: int) -> Cause:
    """A limit keeps its code, since raising it is the remedy. Otherwise idle placeholders are the thing to see."""
    cause = replace(cause, gang=f"{placed:,} of {needed:,}")
    if not placed or cause.code in (CauseCode.CEILING, CauseCode.USER_LIMIT):
        return cause
    return replace(cause, code=CauseCode.GANG, kind=f"{cause.code} {cause.kind}")


def describe(cause: Cause) -> str:
    if cause.code is CauseCode.GANG:
        code, _, inner = cause.kind.partition(" ")
        rest = describe(replace(cause, code=CauseCode(code), kind=inner))
        return f"A gang held room for some of its members, and it starts only with all. {rest}"
    first, _, above = cause.kind.partition(" ")
    kind = Kind(first)
    sentence = _SENTENCES.get(kind) or f"{_reached(cause, kind, above=bool(above))} {_SOURCES[kind]}"
    return sentence.format(
        partition=cause.partition,
        queue=cause.queue,
        setting=cause.setting,
        value=cause.value,
        annotation=MAX_APPS if cause.code is CauseCode.PARALLEL_LIMIT else QUOTA,
    )


def _reached(cause: Cause, kind: Kind, *, above: bool) -> str:
    who = {Kind.LIMIT_ENTRY: "A user or a group", Kind.TEMPLATE: "An auto-created queue"}.get(kind, "{queue}")
    if cause.code is CauseCode.PARALLEL_LIMIT:
        return f"{who} ran as many applications as it may."
    if above:
        return f"{who} was allowed less than one pod asked for, so that pod could never start."
    return f"{who} had no room left in its {'limit' if kind is Kind.LIMIT_ENTRY else 'max'}."
