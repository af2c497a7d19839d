"""What happened on the demo's clusters, and when."""

from enum import StrEnum
from typing import NamedTuple

from queueadmin.core.operations import Add, Remove, SetValue, Share
from queueadmin.core.operations.basic import Operation
from queueadmin.schedulers.federation.operations import Weigh
from queueadmin.schedulers.yunikorn.namespaces.annotations import MAX_APPS, QUOTA


class Ending(StrEnum):
    LIVE = "live"
    APPROVED = "approved"
    IN_REVIEW = "in review"
    OUTSIDE = "outside"


class Scene(NamedTuple):
    hours_ago: float
    cluster: str
    ending: Ending
    title: str
    reason: str
    edits: list[Operation]
    author: str = "editor"


_NAMESPACES = {
    **{name: {} for name in ("billing", "sandbox", "search", "streaming")},
    "research": {QUOTA: '{"cpu": "24", "memory": "96Gi", "nvidia.com/gpu": "2"}', MAX_APPS: "8"},
    "spark": {MAX_APPS: "20"},
    "vision": {QUOTA: '{"memory": "64GB", "nvidia.com/gpu": "1"}'},
}
_MORE_GPUS = {QUOTA: '{"cpu": "24", "memory": "96Gi", "nvidia.com/gpu": "4"}', MAX_APPS: "8"}
ANNOTATED = "demo-yunikorn"
NAMESPACES = {336: _NAMESPACES, 30: {**_NAMESPACES, "research": _MORE_GPUS}}
"""That cluster's namespaces, from so many hours ago."""

SCENES = [
    Scene(
        290,
        "demo-yarn",
        Ending.LIVE,
        "More room for dashboards",
        "OPS-371: dashboards queue up behind ad-hoc queries every morning.",
        [Share(queue="root.analytics", amounts={"bi": "35"}, balance="adhoc")],
    ),
    Scene(
        240,
        "demo-yunikorn",
        Ending.LIVE,
        "Larger quota for new namespaces",
        "OPS-380: a Spark driver with four executors did not fit.",
        [SetValue(queue="root.tenants", key="childtemplate.resources.max.memory", value="96Gi")],
    ),
    Scene(
        200,
        "demo-yarn",
        Ending.LIVE,
        "Let reports use idle capacity",
        "OPS-388: quarter-end reports reached their maximum on an idle cluster.",
        [SetValue(queue="root.analytics.reports", key="maximum-capacity", value="100")],
        "admin",
    ),
    Scene(
        140,
        "demo-yarn",
        Ending.OUTSIDE,
        "",
        "",
        [SetValue(queue="root.etl.backfill", key="user-limit-factor", value="3")],
    ),
    Scene(
        90,
        "demo-yunikorn",
        Ending.LIVE,
        "More Spark jobs at once",
        "OPS-395",
        [SetValue(queue="root.spark", key="maxapplications", value="60")],
    ),
    Scene(
        70,
        "demo-yarn",
        Ending.IN_REVIEW,
        "More room for model training",
        "OPS-402: training runs above its guarantee most of the day.",
        [
            Share(queue="root", amounts={"ml": "20"}, balance="analytics"),
            SetValue(queue="root.ml", key="maximum-capacity", value="50"),
            SetValue(queue="root.etl.hourly", key="user-limit-factor", value="2"),
        ],
    ),
    Scene(
        48,
        "demo-yarn",
        Ending.LIVE,
        "Retire the hourly queue",
        "OPS-399: its pipelines have moved to the nightly queue.",
        [Remove(queue="root.etl.hourly", balance="nightly")],
        "admin",
    ),
    Scene(
        20,
        "demo-yarn",
        Ending.LIVE,
        "Month end: more room for etl",
        "OPS-407: the closing runs need it until the 3rd.",
        [Share(queue="root", amounts={"etl": "35"}, balance="analytics")],
        "admin",
    ),
    Scene(
        9,
        "demo-federation",
        Ending.LIVE,
        "More batch work in the west",
        "OPS-408: the east is full at night.",
        [Weigh(queue="root.batch", weights={"SC-west": "0.3"})],
    ),
    Scene(
        6,
        "demo-yarn",
        Ending.APPROVED,
        "Onboard the fraud team",
        "OPS-410: agreed with the analytics leads.",
        [Add(queue="root.analytics", name="fraud", share="15", groups=("fraud",), route=True)],
    ),
    Scene(
        4,
        "demo-yunikorn",
        Ending.IN_REVIEW,
        "Guarantee more to streaming",
        "OPS-411: it uses its full guarantee all day.",
        [SetValue(queue="root.services.streaming", key="resources.guaranteed.memory", value="250Gi")],
    ),
    Scene(
        2,
        "demo-yarn",
        Ending.IN_REVIEW,
        "Retire the legacy queue",
        "OPS-412: the last old pipelines end this week.",
        [Remove(queue="root.legacy", balance="etl")],
    ),
]

FIXES = [
    Scene(
        1,
        "demo-yarn",
        Ending.IN_REVIEW,
        "End the daily wait for reports",
        "OPS-414: reports are late every day. OPS-388 did not help, because one user submits them all.",
        [SetValue(queue="root.analytics.reports", key="user-limit-factor", value="3")],
    ),
    Scene(
        1,
        "demo-yunikorn",
        Ending.IN_REVIEW,
        "A larger sandbox",
        "OPS-415: analysts wait all afternoon while nodes are idle.",
        [
            SetValue(queue="root.sandbox", key="resources.max.memory", value="300Gi"),
            SetValue(queue="root.sandbox", key="resources.max.vcore", value="75"),
        ],
    ),
]
"""For the starved teams of the simulated past. Without that past, their replays would show nothing."""
