"""The Capacity Scheduler behind the interfaces of the parts that it shares with other schedulers."""

from collections.abc import Iterable, Mapping
from typing import Any

from queueadmin.core.document import Address, BadEdit, Edit, QueueId
from queueadmin.core.findings import Finding
from queueadmin.core.parts.acls import Access, Acls, Principals
from queueadmin.core.parts.editing import GuidedEditing
from queueadmin.core.parts.loading import Startup
from queueadmin.core.parts.placement import Placement, PlacementRules, Submission
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.paths import upwards
from queueadmin.core.plan import Plan
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment, LiveQueue, QueueState
from queueadmin.schedulers.hadoop import java
from queueadmin.schedulers.hadoop.router_links import Availability
from queueadmin.schedulers.yarn import catalogue, placement, pools, reshaping, sizes
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.named_queue import queue_finder
from queueadmin.schedulers.yarn.placement import adoption, editing, rules, short_names
from queueadmin.schedulers.yarn.planning.restarts import losses
from queueadmin.schedulers.yarn.reporting import PREEMPTION
from queueadmin.schedulers.yarn.site import Site
from queueadmin.schedulers.yarn.tree import build, build_unsized
from queueadmin.schedulers.yarn.versions import hadoop


class YarnQueueTree(QueueTree[YarnDocument]):
    stop_key = "state"

    def is_leaf(self, document: YarnDocument, environment: Environment, queue: QueueId) -> bool:
        found = queue_finder(document, self.scheduler.version, environment)(queue.path)
        return not document.queues[queue].children and found.availability is not Availability.PARENT

    def creates(self, document: YarnDocument, environment: Environment, queue: QueueId) -> bool:
        return (
            queue_finder(document, self.scheduler.version, environment)(queue.path).availability
            is Availability.ON_DEMAND
        )

    def other_resources(self, document: YarnDocument, environment: Environment) -> tuple[str, ...]:
        # A percentage or a weight limits every resource that the site declares.
        return Site(environment.site).types[2:]

    def preempts(self, document: YarnDocument, environment: Environment, queue: QueueId) -> bool | None:
        if environment.site is None:
            return None
        exempt = False
        for path in reversed(list(upwards(queue.path))):
            exempt = java.configured_flag(document.get(f"{path}.disable_preemption"), exempt)
        # The file can switch preemption off, but not on.
        own = document.properties.get(PREEMPTION)
        is_allowed = not (own and own.value) or java.configured_flag(str(own.value))
        return java.configured_flag(environment.site.get(PREEMPTION)) and is_allowed and not exempt

    def is_drained(self, queue: LiveQueue | None) -> bool:
        return queue is None or (queue.state == QueueState.STOPPED and not queue.applications)


class YarnAcls(Acls[YarnDocument]):
    submit_key = "acl_submit_applications"
    admin_key = "acl_administer_queue"
    spaces_in_groups = True

    def access(self, document: YarnDocument, environment: Environment) -> Mapping[QueueId, Access]:
        return placement.access(build(document, self.scheduler.version, environment))


class YarnPlacementRules(PlacementRules[YarnDocument]):
    key = rules.MAPPINGS

    principals = staticmethod(placement.principals)

    def place(
        self, document: YarnDocument, environment: Environment, submissions: Iterable[Submission]
    ) -> list[Placement]:
        return placement.place(build(document, self.scheduler.version, environment), environment, submissions)

    def route(self, document: YarnDocument, who: Principals, queue: QueueId) -> Iterable[Edit]:
        return editing.route(document, who, queue, hadoop(self.scheduler.version))

    def retarget(self, document: YarnDocument, old: QueueId, new: QueueId | None) -> Iterable[Edit]:
        return editing.retarget(document, old, new, full_paths=hadoop(self.scheduler.version).full_paths)

    def requested_name(self, document: YarnDocument, path: str) -> str:
        return path if hadoop(self.scheduler.version).full_paths else editing.short_name(document, path)

    def adopted(self, document: YarnDocument, source: Scheduler[Any], live: YarnDocument) -> Iterable[Edit]:
        return adoption.adopted(build_unsized(document, source.version), build_unsized(live, self.scheduler.version))

    def effects(self, old: YarnDocument, new: YarnDocument, environment: Environment, plan: Plan) -> Iterable[Finding]:
        if hadoop(self.scheduler.version).full_paths:
            return ()
        return short_names.newly_failing(*(build(each, self.scheduler.version, environment) for each in (old, new)))


class YarnEditing(GuidedEditing[YarnDocument]):
    relocated = staticmethod(reshaping.relocated)
    divided = staticmethod(reshaping.divided)

    def initial_settings(self, document: YarnDocument, queue: QueueId) -> Iterable[Edit]:
        version = self.scheduler.version
        shares = pools.starter(build(document, version, Environment()), queue)
        return [*shares, *reshaping.handed_down(document, version, queue)]

    def require_free_names(
        self, document: YarnDocument, environment: Environment, names: Iterable[str], leaving: QueueId | None = None
    ) -> None:
        if not hadoop(self.scheduler.version).full_paths:
            short_names.require_free(build(document, self.scheduler.version, environment), environment, names, leaving)

    def require_read(self, keys: Iterable[str]) -> None:
        for key in keys:
            if since := catalogue.added_later(key, self.scheduler.version):
                raise BadEdit(f"YARN {self.scheduler.version} ignores {key}, which was added in {since}. Leave it out.")

    def spell_amount(
        self, document: YarnDocument, environment: Environment, address: Address, resource: str, amount: int, typed: str
    ) -> str:
        return sizes.spell(build(document, self.scheduler.version, environment), address, resource, amount, typed)

    def ceiling_key(self, resource: str) -> str:
        return "maximum-capacity"

    def share_units(self) -> Mapping[str, str]:
        return {"%": "", "w": "w"} if _has_setting(self.scheduler, "legacy-queue-mode.enabled") else {}


class YarnStartup(Startup[YarnDocument]):
    def restart_losses(self, document: YarnDocument, environment: Environment) -> Iterable[Finding]:
        return losses([build(document, self.scheduler.version, environment)], environment.live)


def _has_setting(scheduler: Scheduler[Any], key: str) -> bool:
    return any(spec.key == key for spec in scheduler.catalogue())
