"""The causes of waiting on a page, each with a link to its setting."""

from collections.abc import Mapping
from typing import Any

from django import template

from queueadmin.core.document import QueueId
from queueadmin.core.workloads.causes import Cause
from queueadmin.core.workloads.waiting_now import QueueWait
from queueadmin.web.editor.fields import field_id
from queueadmin.web.editor.tree import Tree
from queueadmin.web.workspace import Workspace
from queueadmin.workloads.usage.why import explained

register = template.Library()


@register.inclusion_tag("usage/causes.html#list")
def causes_list(workspace: Workspace, causes: Mapping[Cause, float], most: int = 5) -> dict[str, Any]:
    main = explained(workspace.cluster, causes).main(most)
    return {
        "reasons": [(reason, _link(workspace, reason.cause)) for reason in main],
        "rest": 1 - sum(reason.share for reason in main),
    }


@register.filter
def waiting_in(tree: Tree, queue: QueueId) -> QueueWait | None:
    return tree.waits.get(queue)


def _link(workspace: Workspace, cause: Cause) -> str:
    """Empty if no setting is to blame, or if the config no longer has the queue."""
    address, checked = cause.address, workspace.checked
    if not (address and checked and address.owner in checked.document.queues):
        return ""
    partition, queue, key = address
    page = workspace.link(partition=partition or None, label=cause.label or None, queue=queue, key=key)
    return f"{page}#{field_id(key)}"
