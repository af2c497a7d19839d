"""The parts of a ResourceManager's /ws/v1/cluster/apps answer that are read. What a version lacks has a default."""

import re
from typing import TypeVar

import msgspec

T = TypeVar("T")
STANDARD = ("memory-mb", "vcores")
FINISHED = ("FINISHED", "FAILED", "KILLED")
ENTRY = re.compile(rb'"key"\s*:\s*"([^"\\]{1,200})"\s*,\s*"value"\s*:\s*"?(\d{1,19})')


def many(items: list[T] | T | None) -> list[T]:
    """Some versions write a list of one as the item itself."""
    return [] if items is None else items if isinstance(items, list) else [items]


class Shape(msgspec.Struct, rename="camel", gc=False):
    pass


class Amount(Shape):
    name: str
    value: int


class Amounts(Shape):
    resource_information: list[Amount] | Amount | None = None


class Resource(Shape):
    memory: int = 0
    v_cores: int = 0
    resource_informations: Amounts = msgspec.field(default_factory=Amounts)

    @property
    def other(self) -> dict[str, int]:
        amounts = many(self.resource_informations.resource_information)
        return {each.name: each.value for each in amounts if each.value and each.name not in STANDARD}


class Request(Shape):
    capability: Resource
    num_containers: int = 0
    resource_name: str = "*"
    """A request is listed under *, and again under each rack and node that it prefers. One with tags has no name."""
    node_label_expression: str | None = None


class Usage(Shape):
    partition_name: str = ""
    used: Resource = msgspec.field(default_factory=Resource)
    am_used: Resource = msgspec.field(default_factory=Resource)
    """The master's size, also while it waits."""


class Usages(Shape):
    resource_usages_by_partition: list[Usage] | Usage | None = None


class App(Shape):
    """Times are in milliseconds. They are 0 for a reader who may not view the application."""

    id: str
    user: str
    state: str
    queue: str = ""
    name: str = ""
    final_status: str = ""
    diagnostics: str = ""
    priority: int = 0
    started_time: int = 0
    """Its submission."""
    launch_time: int | None = None
    finished_time: int = 0
    elapsed_time: int = 0
    allocated_mb: int = msgspec.field(default=-1, name="allocatedMB")
    allocated_v_cores: int = -1
    running_containers: int = -1
    memory_seconds: int = 0
    vcore_seconds: int = 0
    resource_seconds_map: msgspec.Raw = msgspec.Raw(b"")
    preempted_masters: int = msgspec.field(default=0, name="numAMContainerPreempted")
    preempted_others: int = msgspec.field(default=0, name="numNonAMContainerPreempted")
    am_host_http_address: str = ""
    unmanaged_application: bool = False
    app_node_label_expression: str | None = None
    am_node_label_expression: str | None = None
    resource_requests: list[Request] | Request | None = None
    resource_info: Usages | None = None

    @property
    def ended(self) -> bool:
        return self.state in FINISHED

    @property
    def other_seconds(self) -> dict[str, float]:
        """Before 3.5, the map is an object that repeats the key `entry`, of which a JSON reader keeps only the last."""
        entries = ENTRY.findall(self.resource_seconds_map)
        found = ((name.decode(errors="replace"), value) for name, value in entries if value != b"0")
        return {name: int(value) for name, value in found if name not in STANDARD}


class Apps(Shape):
    app: list[App] | App | None = None


class AppsAnswer(Shape):
    apps: Apps | None

    @property
    def listed(self) -> list[App]:
        return many(self.apps.app if self.apps else None)


def clock_of(apps: list[App]) -> float | None:
    """The ResourceManager's time when it wrote the list, in seconds. Only an unfinished application tells."""
    times = (app.started_time + app.elapsed_time for app in apps if app.started_time and not app.finished_time)
    return max(times, default=0) / 1000 or None
