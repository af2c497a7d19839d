"""The scheduler's messages as codes. The messages themselves are never kept: they can name pods and applications."""

from enum import StrEnum


class Reason(StrEnum):
    """Why a pod waits: the values of `Sample.reason`."""

    USER_QUOTA = "user-quota"
    """The maxresources of its user or group."""
    QUEUE_QUOTA = "queue-quota"
    """The max of its queue or of one above. That of root is the size of the cluster."""
    USER_APPLICATIONS = "user-applications"
    QUEUE_APPLICATIONS = "queue-applications"
    SELECTOR = "selector"
    TAINT = "taint"
    AFFINITY = "affinity"
    VOLUME = "volume"
    PREDICATE = "predicate"
    """Any other check that Kubernetes makes of a pod and a node."""


class Rejection(StrEnum):
    NO_RULE = "no-rule"
    """No placement rule gave a queue that the user may submit to."""
    ACL = "acl"
    NO_QUEUE = "no-queue"
    GANG_TOO_LARGE = "gang-too-large"
    GANG_SORTING = "gang-sorting"
    USER = "user"
    OTHER = "other"


REFUSED_BY_NODES = (Reason.AFFINITY, Reason.VOLUME, Reason.PREDICATE, Reason.SELECTOR, Reason.TAINT)
"""Nodes that have room refused the pod. Each names only the first check that failed, and taints and selectors come
early. So the first reason in this list is that of the node that came closest."""

_QUOTAS = {"Not enough user quota": Reason.USER_QUOTA, "Not enough queue quota": Reason.QUEUE_QUOTA}
_PLUGIN = "failed plugin: '"
_CHECKS = (
    ("node affinity/selector", Reason.SELECTOR),
    ("'NodeAffinity'", Reason.SELECTOR),
    ("'TaintToleration'", Reason.TAINT),
    ("'InterPodAffinity'", Reason.AFFINITY),
    ("'PodTopologySpread'", Reason.AFFINITY),
    ("olume", Reason.VOLUME),
)
_REJECTIONS = (
    ("no placement rule matched", Rejection.NO_RULE),
    ("larger than max queue allocation", Rejection.GANG_TOO_LARGE),
    ("unsupported sort type", Rejection.GANG_SORTING),
    ("submit access to queue", Rejection.ACL),
    ("failed to place application", Rejection.NO_QUEUE),
    ("failed to find queue", Rejection.NO_QUEUE),
    ("failed to create", Rejection.NO_QUEUE),
    ("user cannot resolve", Rejection.USER),
    ("invalid username", Rejection.USER),
    ("user resolution failed", Rejection.USER),
)


def reason_of(message: str) -> Reason | None:
    """Of an entry in `allocationLog`. None for those that only say why preemption did not help."""
    if message.startswith(_PLUGIN):
        return next((reason for words, reason in _CHECKS if words in message), Reason.PREDICATE)
    return _QUOTAS.get(message)


def rejection_of(message: str) -> Rejection:
    return next((code for words, code in _REJECTIONS if words in message), Rejection.OTHER)
