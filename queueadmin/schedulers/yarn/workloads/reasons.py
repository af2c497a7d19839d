"""Codes for what a ResourceManager writes in an application's diagnostics. The text itself can hold its name."""

import re
from enum import StrEnum

from queueadmin.schedulers.yarn.workloads.apps_answer import App


class Reason(StrEnum):
    """Why a master waits. This is the last thing that the scheduler wrote, so it may no longer be true."""

    MASTER_LIMIT = "master-limit"
    USER_MASTER_LIMIT = "user-master-limit"
    NO_NODES = "no-nodes"
    USER_LIMIT = "user-limit"
    ACTIVATED = "activated"
    """It has passed the limits on masters and on parallel applications, and waits for a container."""
    NOT_RUNNABLE = "not-runnable"
    """A limit on parallel applications: that of its queue, of an ancestor or of its user."""


class Rejection(StrEnum):
    UNKNOWN_QUEUE = "unknown-queue"
    AMBIGUOUS_QUEUE = "ambiguous-queue"
    PARENT_QUEUE = "parent-queue"
    STOPPED_QUEUE = "stopped-queue"
    USER_APPLICATIONS = "user-applications"
    QUEUE_APPLICATIONS = "queue-applications"
    CLUSTER_APPLICATIONS = "cluster-applications"
    QUEUE_NOT_CREATED = "queue-not-created"
    OTHER = "other"


REASONS = {
    "Queue's AM resource limit exceeded": Reason.MASTER_LIMIT,
    "User's AM resource limit exceeded": Reason.USER_MASTER_LIMIT,
    "cluster resource is empty": Reason.NO_NODES,
    "User capacity has reached its maximum limit": Reason.USER_LIMIT,
    "Application is Activated": Reason.ACTIVATED,
}
REJECTIONS = {
    " to unknown queue": Rejection.UNKNOWN_QUEUE,
    " to ambiguous queue": Rejection.AMBIGUOUS_QUEUE,
    " to non-leaf queue": Rejection.PARENT_QUEUE,
    " is STOPPED": Rejection.STOPPED_QUEUE,
    " applications from user ": Rejection.USER_APPLICATIONS,
    " applications, cannot accept": Rejection.QUEUE_APPLICATIONS,
    "Maximum system application limit": Rejection.CLUSTER_APPLICATIONS,
    " to  queue : ": Rejection.QUEUE_NOT_CREATED,
}
HAD_AN_ATTEMPT = re.compile(r"Application \S+ failed \d+ times|Unmanaged application \S+ failed")


def reason_of(app: App) -> str:
    """For an application that asks for its master. The scheduler writes nothing until it is runnable."""
    if not app.diagnostics:
        return Reason.NOT_RUNNABLE if app.state == "ACCEPTED" else ""
    return next((code for sign, code in REASONS.items() if sign in app.diagnostics), "")


def rejection_of(app: App) -> str:
    """YARN has no state for a rejected application: it fails before its first attempt."""
    if app.state != "FAILED" or app.am_host_http_address or app.memory_seconds or HAD_AN_ATTEMPT.match(app.diagnostics):
        return ""
    return next((code for sign, code in REJECTIONS.items() if sign in app.diagnostics), Rejection.OTHER)
