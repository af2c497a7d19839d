"""The parts of the ResourceManager's JSON that are read. A field that some version lacks has a default."""

from __future__ import annotations

import msgspec

from queueadmin.core.snapshot import QueueState
from queueadmin.schedulers.yarn.workloads.apps_answer import Resource as Resource
from queueadmin.schedulers.yarn.workloads.apps_answer import Shape as Shape
from queueadmin.schedulers.yarn.workloads.apps_answer import many as many


class VectorEntry(Shape):
    resource_name: str
    resource_value: str


class Vector(Shape):
    capacity_vector_entries: list[VectorEntry] | VectorEntry | None = None


class Capacity(Shape):
    partition_name: str = ""
    capacity: float | None = None
    max_capacity: float | None = None
    absolute_capacity: float | None = None
    weight: float | None = None
    am_percent: float | None = msgspec.field(default=None, name="maxAMLimitPercentage")
    configured_min_resource: Resource | None = None
    configured_max_resource: Resource | None = None
    effective_max_resource: Resource | None = None
    queue_capacity_vector_info: Vector | None = None


class Capacities(Shape):
    queue_capacities_by_partition: list[Capacity] | Capacity | None = None


class Usage(Shape):
    partition_name: str = ""
    used: Resource = msgspec.field(default_factory=Resource)
    pending: Resource = msgspec.field(default_factory=Resource)
    am_used: Resource = msgspec.field(default_factory=Resource)
    am_limit: Resource = msgspec.field(default_factory=Resource)
    user_am_limit: Resource = msgspec.field(default_factory=Resource)


class Usages(Shape):
    resource_usages_by_partition: list[Usage] | Usage | None = None


class Acl(Shape):
    access_type: str
    access_control_list: str = " "


class Acls(Shape):
    queue_acl: list[Acl] | Acl | None = None


class Property(Shape):
    name: str
    value: str = ""


class Properties(Shape):
    property: list[Property] | Property | None = None


class User(Shape):
    username: str
    num_active_applications: int = 0
    num_pending_applications: int = 0
    resources: Usages = msgspec.field(default_factory=Usages)


class Users(Shape):
    user: list[User] | User | None = None


class Children(Shape):
    queue: list[Queue] | Queue | None = None


class Queue(Shape):
    queue_name: str
    queue_path: str | None = None
    state: QueueState = QueueState.RUNNING
    num_applications: int = 0
    num_active_applications: int = 0
    num_pending_applications: int = 0
    num_containers: int = 0
    users: Users | None = None
    queues: Children | None = None
    creation_method: str = "static"
    is_auto_created_leaf_queue: bool = False
    hide_reservation_queues: bool = False
    capacities: Capacities = msgspec.field(default_factory=Capacities)
    resources: Usages = msgspec.field(default_factory=Usages)
    maximum_allocation: Resource | None = None
    queue_acls: Acls | None = None
    node_labels: list[str] | str | None = None
    default_node_label_expression: str | None = None
    queue_priority: int | None = None
    ordering_policy_info: str | None = None
    max_parallel_apps: int | None = None
    auto_create_child_queue_enabled: bool | None = None
    auto_creation_eligibility: str | None = None
    leaf_queue_template: Properties | None = None
    auto_queue_template_properties: Properties | None = None
    auto_queue_parent_template_properties: Properties | None = None
    auto_queue_leaf_template_properties: Properties | None = None
    max_applications: int | None = None
    user_limit: float | None = None
    user_limit_factor: float | None = None
    am_share: float | None = msgspec.field(default=None, name="configuredMaxAMResourceLimit")
    preemption_disabled: bool | None = None
    intra_queue_preemption_disabled: bool | None = None
    default_priority: int | None = None
    max_application_lifetime: int | None = None
    default_application_lifetime: int | None = None


class Scheduler(Shape):
    scheduler_info: Queue


class SchedulerAnswer(Shape):
    scheduler: Scheduler


class Info(Shape):
    ha_state: str
    resource_manager_version: str
    ha_zoo_keeper_connection_state: str = ""
    started_on: int = 0


class InfoAnswer(Shape):
    cluster_info: Info


class Runtime(Shape, rename="pascal"):
    start_time: int


class RuntimeAnswer(Shape):
    beans: tuple[Runtime]


class Calls(Shape, rename="pascal"):
    refresh_queues_num_ops: int = 0


class CallsAnswer(Shape):
    beans: tuple[Calls, ...] = ()


class Node(Shape):
    id: str
    state: str
    node_labels: list[str] | str | None = None
    total_resource: Resource | None = None
    available_resource: Resource | None = None
    used_memory_mb: int = msgspec.field(default=0, name="usedMemoryMB")
    avail_memory_mb: int = msgspec.field(default=0, name="availMemoryMB")
    used_virtual_cores: int = 0
    available_virtual_cores: int = 0
    used_resource: Resource = msgspec.field(default_factory=Resource)


class Nodes(Shape):
    node: list[Node] | Node | None = None


class NodesAnswer(Shape):
    nodes: Nodes | None


class Fault(Shape):
    exception: str = ""
    message: str = ""


class FaultAnswer(Shape, rename="pascal"):
    remote_exception: Fault


class SiteProperty(Shape):
    key: str
    value: str | None = None


class SiteAnswer(Shape):
    properties: list[SiteProperty]
