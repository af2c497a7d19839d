"""A cluster's tabs. One that holds several pages shows them in a second row."""

from dataclasses import dataclass
from typing import Any

from queueadmin.clusters.models import Role
from queueadmin.core.parts.acls import Acls
from queueadmin.core.parts.placement import PlacementRules
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.parts.reports import Reports
from queueadmin.core.parts.routing import RoutingPolicies
from queueadmin.core.parts.values import ValuesInForce
from queueadmin.core.scheduler import SchedulerPart
from queueadmin.schedulers.yarn.reservations import Reservations
from queueadmin.web.workspace import Workspace

Pages = dict[str, tuple[str, ...]]
"""By title: a route and its arguments."""

PART_OF = {
    "edit": "cluster",
    "many-queues": "cluster",
    "past-access": "access",
    "queue-usage": "usage",
    "advice": "usage",
    **dict.fromkeys(("revision", "compare", "stray"), "history"),
}
"""Pages that are reached from another, and have no link here."""


@dataclass(frozen=True)
class Link:
    title: str
    address: str
    current: bool


@dataclass(frozen=True)
class Tabs:
    tabs: list[Link]
    pages: list[Link]
    """Those of the current tab, if it has several."""


def tabs(workspace: Workspace, route: str, slug: str = "") -> Tabs:
    """`route` and `slug` are those of the page in view."""
    now = (route, slug) if route == "report" else (PART_OF.get(route, route),)
    groups = {
        title: [Link(name, workspace.link(*page), page == now) for name, page in pages.items()]
        for title, pages in _pages(workspace, route).items()
        if pages
    }
    pages = next((links for links in groups.values() if any(link.current for link in links)), [])
    found = [Link(title, links[0].address, links is pages) for title, links in groups.items()]
    return Tabs(found, pages if len(pages) > 1 else [])


def _pages(workspace: Workspace, route: str) -> dict[str, Pages]:
    """A scheduler has the tabs of the parts that it has."""
    scheduler, snapshot = workspace.cluster.scheduler, workspace.cluster.observed.snapshot
    reports, booked = Reports.of(scheduler), Reservations.of(scheduler)
    tables = {title: ("report", slug) for slug, title in reports.titles.items()} if reports else {}
    has_any = (booked and booked.listed(snapshot)) or (snapshot and snapshot.sub_clusters)
    reservations = {"Reservations": ("reservations",)} if has_any or route == "reservations" else {}
    access = {"Access": ("access",)} if Acls.of(scheduler) else {}
    by_part: list[tuple[type[SchedulerPart[Any]], str, Pages]] = [
        (QueueTree, "Queues", {"Tree": ("cluster",), **access, **tables, "File": ("file",)}),
        (
            QueueTree,
            "Usage",
            {"Queues": ("usage",), "What if": ("what-if",), "Showback": ("showback",), "Download": ("recording",)},
        ),
        (PlacementRules, "Placement", {"Placement": ("placement",)}),
        (QueueTree, "Nodes", {"Nodes": ("nodes",), **reservations}),
        (RoutingPolicies, "Weights", {"Grid": ("grid",), **tables, "File": ("file",)}),
        (RoutingPolicies, "Routing", {"Preview": ("routing",), **reservations}),
    ]
    offered = {title: pages for part, title, pages in by_part if part.of(scheduler)}
    return {
        **offered,
        "Calendar": {"Calendar": ("calendar",)},
        "History": {"History": ("history",)},
        "Manage": _manage_pages(workspace, route),
    }


def _manage_pages(workspace: Workspace, route: str) -> Pages:
    cluster = workspace.cluster
    manage: Pages = {"People": ("people",), "Policy": ("policy",)}
    if route == "house-rules" or ValuesInForce.of(cluster.scheduler):
        manage["House rules"] = ("house-rules",)
    if route == "reload" or (Role.OPERATOR in workspace.roles and not cluster.offline):
        manage["Refresh and restart" if cluster.can_restart else "Refresh"] = ("reload",)
    if route == "upgrade" or len(cluster.scheduler.versions) > 1:
        manage["Upgrade"] = ("upgrade",)
    if route == "resume" or cluster.paused:
        manage["Resume"] = ("resume",)
    if route == "name-and-archive" or Role.ADMIN in workspace.roles:
        manage["Rename or archive"] = ("name-and-archive",)
    if Role.ADMIN in workspace.roles:
        manage["Hidden text"] = ("hidden",)
    return manage
