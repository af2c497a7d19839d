"""YuniKorn behind the interfaces of its optional parts."""

from collections.abc import Iterable, Mapping

from queueadmin.core.document import Address, Edit, Put, QueueId
from queueadmin.core.parts.acls import Access, Acls
from queueadmin.core.parts.editing import GuidedEditing
from queueadmin.core.parts.loading import ReportedChecksum
from queueadmin.core.parts.placement import PlacementRules
from queueadmin.core.parts.queue_tree import QueueTree
from queueadmin.core.parts.reports import Reports
from queueadmin.core.snapshot import Environment, LiveQueue
from queueadmin.schedulers.yunikorn import acl, guided, placement, preemption
from queueadmin.schedulers.yunikorn.config import QueueConfig
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.namespaces import carry_over, jobs
from queueadmin.schedulers.yunikorn.namespaces.losses import Losses
from queueadmin.schedulers.yunikorn.quantities import amounts, spell_typed
from queueadmin.schedulers.yunikorn.resources import other_resources
from queueadmin.schedulers.yunikorn.tables import TITLES, tables


class YuniKornQueueTree(QueueTree[YuniKornDocument]):
    def is_leaf(self, document: YuniKornDocument, environment: Environment, queue: QueueId) -> bool:
        owner = document.owners[queue]
        return isinstance(owner, QueueConfig) and owner.leaf

    def creates(self, document: YuniKornDocument, environment: Environment, queue: QueueId) -> bool:
        return placement.creates(document, queue)

    def other_resources(self, document: YuniKornDocument, environment: Environment) -> tuple[str, ...]:
        return other_resources(document, environment.nodes)

    def preempts(self, document: YuniKornDocument, environment: Environment, queue: QueueId) -> bool | None:
        if queue in document.derived(preemption.exposed, environment):
            return True
        return None if preemption.enforces_quotas(document, queue) else False

    def is_drained(self, queue: LiveQueue | None) -> bool:
        # A rule may create the queue again as soon as it is gone. That one is harmless only while it is empty.
        return queue is None or (queue.dynamic and not queue.applications)

    def holds_unplaced(self, queue: LiveQueue) -> bool:
        return queue.path == placement.RECOVERY_QUEUE


class YuniKornAcls(Acls[YuniKornDocument]):
    submit_key = "submitacl"
    admin_key = "adminacl"
    spaces_in_groups = False

    def access(self, document: YuniKornDocument, environment: Environment) -> Mapping[QueueId, Access]:
        return {queue: found for partition in document.partitions for queue, found in acl.access(partition).items()}


class YuniKornPlacementRules(PlacementRules[YuniKornDocument]):
    key = guided.RULES
    job_tag = "namespace"

    place = staticmethod(placement.place)
    known_jobs = staticmethod(jobs.known_jobs)
    principals = staticmethod(placement.principals)
    route = staticmethod(guided.route)
    retarget = staticmethod(guided.retarget)


class YuniKornEditing(GuidedEditing[YuniKornDocument]):
    def initial_settings(self, document: YuniKornDocument, queue: QueueId) -> Iterable[Edit]:
        added = document.owners[queue]
        if (
            isinstance(added, QueueConfig)
            and added.parent
            and added.parent.max_applications
            and not added.max_applications
        ):
            return added.puts({"maxapplications": str(added.parent.max_applications)})
        return ()

    def kept_settings(
        self, old: YuniKornDocument, new: YuniKornDocument, environment: Environment, queue: QueueId
    ) -> Iterable[Put]:
        added = new.owners[queue]
        if environment.live is None or not isinstance(added, QueueConfig):
            return ()
        had = Losses(old, new, environment.live).former_limits(queue)
        # A share that was typed stays. If it is above the max, the edit is refused with both values.
        limits = {key: text for key, text in carry_over.limit_settings(added, had).items() if "guaranteed" not in key}
        return added.puts(limits | carry_over.guarantee_settings(added, had))

    def spell_amount(
        self,
        document: YuniKornDocument,
        environment: Environment,
        address: Address,
        resource: str,
        amount: int,
        typed: str,
    ) -> str:
        is_valid = amounts({resource: typed}).get(resource) == amount
        return typed.strip() if is_valid else spell_typed(resource, amount)

    def ceiling_key(self, resource: str) -> str:
        return f"resources.max.{resource}"

    def relocated(self, document: YuniKornDocument, old: QueueId, parent: QueueId, name: str) -> YuniKornDocument:
        return guided.renamed(document, old, name) if document.queues[old].parent == parent else document


class YuniKornReports(Reports[YuniKornDocument]):
    titles = TITLES

    tables = staticmethod(tables)


class YuniKornChecksum(ReportedChecksum[YuniKornDocument]):
    def expected(self, document: YuniKornDocument) -> str:
        return document.own_checksum
