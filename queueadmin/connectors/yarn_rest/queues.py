"""From the ResourceManager's answers to live queues and nodes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from typing import Any

from queueadmin.connectors.yarn_rest import responses, work
from queueadmin.connectors.yarn_rest.backlog import Lineage, backlog
from queueadmin.connectors.yarn_rest.responses import many
from queueadmin.core.paths import above, nearest
from queueadmin.core.snapshot import LiveQueue, Node, Resources
from queueadmin.core.units import MB, MEMORY, VCORE


class NodeState(StrEnum):
    """Those of the nodes that are listed."""

    RUNNING = "RUNNING"
    DECOMMISSIONING = "DECOMMISSIONING"
    UNHEALTHY = "UNHEALTHY"


def live_queues(root: responses.Queue) -> tuple[LiveQueue, ...]:
    """Depth first, with siblings by name."""
    top, *below = _walk(root, root.queue_name, dynamic=False)
    # Root reports neither applications nor usage.
    children = _children(root)
    used: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for child in children:
        for label, amounts in _used(child).items():
            used[label].update(amounts)
    applications = sum(child.num_applications for child in children)
    return replace(top, applications=applications, used={label: dict(used[label]) for label in used}), *below


def resources(resource: responses.Resource) -> Resources:
    amounts = _amounts(resource)
    memory, vcores = amounts.pop("memory-mb"), amounts.pop("vcores")
    return {MEMORY: memory * MB, VCORE: vcores * 1000, **amounts}


def live_nodes(answer: responses.NodesAnswer) -> tuple[Node, ...]:
    return tuple(
        Node(
            node.id,
            _node_size(node),
            label=next(iter(many(node.node_labels)), ""),
            allocated=resources(node.used_resource),
            ready=node.state != NodeState.UNHEALTHY,
            schedulable=node.state == NodeState.RUNNING,
        )
        for node in sorted(many(answer.nodes.node if answer.nodes else None), key=lambda node: node.id)
        # A gateway may drop the query, and a saved answer has lost nodes too.
        if node.state in tuple(NodeState)
    )


def _node_size(node: responses.Node) -> Resources:
    """Before 3.3, a node reports no total. The oldest versions give only memory and cores."""
    if node.total_resource:
        return resources(node.total_resource)
    if not node.available_resource:
        memory, cores = (
            node.used_memory_mb + node.avail_memory_mb,
            node.used_virtual_cores + node.available_virtual_cores,
        )
        return resources(responses.Resource(memory, cores))
    total = Counter(resources(node.used_resource))
    total.update(resources(node.available_resource))
    return dict(total)


def request_name(path: str, queues: Iterable[LiveQueue]) -> str:
    """What to call a queue before 3.3: its last name, unless that would mean another queue."""
    paths = {queue.path for queue in queues}
    # A name may have dots, so it starts after the longest path that is a queue too.
    names = {each: each.removeprefix(f"{nearest(above(each), paths)}.") for each in paths}
    return names[path] if path in paths and Counter(names.values())[names[path]] == 1 else path


def _walk(queue: responses.Queue, path: str, parents: Lineage = (), *, dynamic: bool) -> Iterator[LiveQueue]:
    lineage = ((path, queue), *parents)
    yield LiveQueue(
        path,
        state=queue.state,
        # A parent that creates its children may have none yet, so check for a field that only leaves have.
        leaf=queue.max_applications is not None,
        dynamic=dynamic or queue.is_auto_created_leaf_queue or queue.creation_method != "static",
        applications=queue.num_applications,
        used=_used(queue),
        reported=_reported(queue),
        backlog=tuple(backlog(lineage)),
        work=work.of_queue(queue, resources),
        users=work.of_users(queue, resources),
    )
    for child in _children(queue):
        reserved = queue.hide_reservation_queues
        yield from _walk(child, child.queue_path or f"{path}.{child.queue_name}", lineage, dynamic=reserved)


def _children(queue: responses.Queue) -> list[responses.Queue]:
    return sorted(many(queue.queues.queue), key=lambda child: child.queue_name) if queue.queues else []


def _used(queue: responses.Queue) -> dict[str, Resources]:
    return {usage.partition_name: resources(usage.used) for usage in many(queue.resources.resource_usages_by_partition)}


def _reported(queue: responses.Queue) -> dict[str, Any]:
    """The settings, under the ResourceManager's names and in its units. What it does not report is left out."""
    acls = queue.queue_acls and {acl.access_type: acl.access_control_list for acl in many(queue.queue_acls.queue_acl)}
    capacities = many(queue.capacities.queue_capacities_by_partition)
    # It is left out when it is unset. A parent reports it only in the versions that report a path.
    reports_label = queue.queue_path or queue.max_applications is not None
    return _known(
        partitions={capacity.partition_name: _capacity(capacity) for capacity in capacities},
        maximumAllocation=queue.maximum_allocation and _amounts(queue.maximum_allocation),
        queueAcls=acls,
        nodeLabels=sorted(many(queue.node_labels)),
        defaultNodeLabelExpression=(queue.default_node_label_expression or "") if reports_label else None,
        queuePriority=queue.queue_priority,
        orderingPolicyInfo=queue.ordering_policy_info,
        maxParallelApps=queue.max_parallel_apps,
        autoCreateChildQueueEnabled=queue.auto_create_child_queue_enabled,
        autoCreationEligibility=queue.auto_creation_eligibility,
        leafQueueTemplate=_properties(queue.leaf_queue_template),
        autoQueueTemplateProperties=_properties(queue.auto_queue_template_properties),
        autoQueueParentTemplateProperties=_properties(queue.auto_queue_parent_template_properties),
        autoQueueLeafTemplateProperties=_properties(queue.auto_queue_leaf_template_properties),
        maxApplications=queue.max_applications,
        userLimit=queue.user_limit,
        userLimitFactor=queue.user_limit_factor,
        configuredMaxAMResourceLimit=queue.am_share,
        preemptionDisabled=queue.preemption_disabled,
        intraQueuePreemptionDisabled=queue.intra_queue_preemption_disabled,
        defaultPriority=queue.default_priority,
        maxApplicationLifetime=queue.max_application_lifetime,
        defaultApplicationLifetime=queue.default_application_lifetime,
    )


def _capacity(capacity: responses.Capacity) -> dict[str, Any]:
    vector = capacity.queue_capacity_vector_info
    return _known(
        capacity=capacity.capacity,
        maxCapacity=capacity.max_capacity,
        absoluteCapacity=capacity.absolute_capacity,
        weight=capacity.weight,
        maxAMLimitPercentage=capacity.am_percent,
        configuredMinResource=capacity.configured_min_resource and _amounts(capacity.configured_min_resource),
        configuredMaxResource=capacity.configured_max_resource and _amounts(capacity.configured_max_resource),
        effectiveMaxMemory=capacity.effective_max_resource and capacity.effective_max_resource.memory,
        vector=vector and {entry.resource_name: entry.resource_value for entry in many(vector.capacity_vector_entries)},
    )


def _amounts(resource: responses.Resource) -> dict[str, int]:
    others = {amount.name: amount.value for amount in many(resource.resource_informations.resource_information)}
    return others | {"memory-mb": resource.memory, "vcores": resource.v_cores}


def _properties(properties: responses.Properties | None) -> dict[str, str] | None:
    return None if properties is None else {each.name: each.value for each in many(properties.property)}


def _known(**values: object) -> dict[str, Any]:
    """JSON has no NaN or infinity."""
    return {
        name: value
        for name, value in values.items()
        if value is not None and (not isinstance(value, float) or math.isfinite(value))
    }
