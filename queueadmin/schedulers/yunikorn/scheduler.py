"""YuniKorn behind the interface that all schedulers share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from queueadmin.core.catalogue import Spec
from queueadmin.core.findings import in_reading_order
from queueadmin.core.parts.loading import Startup
from queueadmin.core.plan import Plan
from queueadmin.core.pool import Pool
from queueadmin.core.scheduler import Scheduler, Verdict
from queueadmin.core.snapshot import Environment, Snapshot
from queueadmin.schedulers.yunikorn import detect_format, guided, planning, reports, shapes, verdict
from queueadmin.schedulers.yunikorn.access_editing import YuniKornAccessEditing
from queueadmin.schedulers.yunikorn.allowances.part import YuniKornLimits
from queueadmin.schedulers.yunikorn.catalogue import catalogue_of
from queueadmin.schedulers.yunikorn.document import YuniKornDocument
from queueadmin.schedulers.yunikorn.effects import restarts
from queueadmin.schedulers.yunikorn.in_force import YuniKornValues
from queueadmin.schedulers.yunikorn.namespaces.part import Namespaces
from queueadmin.schedulers.yunikorn.parts import (
    YuniKornAcls,
    YuniKornChecksum,
    YuniKornEditing,
    YuniKornPlacementRules,
    YuniKornQueueTree,
    YuniKornReports,
)
from queueadmin.schedulers.yunikorn.shapes import SHAPES, recognises, unwrap
from queueadmin.schedulers.yunikorn.snapshot import YuniKornSnapshot
from queueadmin.schedulers.yunikorn.upgrades import YuniKornUpgrades
from queueadmin.schedulers.yunikorn.versions import VERSIONS
from queueadmin.schedulers.yunikorn.workloads.advising import YuniKornAdvising
from queueadmin.schedulers.yunikorn.workloads.causes.part import YuniKornWaiting
from queueadmin.schedulers.yunikorn.workloads.replay.part import YuniKornReplaying
from queueadmin.schedulers.yunikorn.workloads.saved_answer import YuniKornSavedListings


class YuniKorn(Scheduler[YuniKornDocument]):
    kind = "yunikorn"
    title = "YuniKorn"
    filename = "queues.yaml"
    versions = tuple(VERSIONS)
    shapes = SHAPES
    snapshot_type = YuniKornSnapshot
    parts = (
        YuniKornQueueTree,
        YuniKornAcls,
        YuniKornAccessEditing,
        YuniKornPlacementRules,
        YuniKornEditing,
        Startup,
        YuniKornChecksum,
        YuniKornReports,
        Namespaces,
        YuniKornLimits,
        YuniKornValues,
        YuniKornUpgrades,
        YuniKornWaiting,
        YuniKornReplaying,
        YuniKornAdvising,
        YuniKornSavedListings,
    )

    recognises = staticmethod(recognises)
    unwrap = staticmethod(unwrap)
    require_config = staticmethod(detect_format.require_config)
    repair = staticmethod(planning.repair)
    read_back = staticmethod(reports.read_back)

    def read(self, data: bytes) -> YuniKornDocument:
        return YuniKornDocument(data, VERSIONS[self.version])

    def export(self, document: YuniKornDocument, shape: str) -> bytes:
        return shapes.export(document.data, shape)

    def catalogue(self) -> Sequence[Spec]:
        return catalogue_of(VERSIONS[self.version])

    def check(self, document: YuniKornDocument, environment: Environment) -> Verdict:
        found = verdict.check(document, environment)
        of_cluster = restarts.of_cluster(document, environment.live)
        return replace(found, findings=in_reading_order([*found.findings, *of_cluster]))

    def plan(
        self, old: YuniKornDocument, new: YuniKornDocument, environment: Environment, *, restart: bool = False
    ) -> Plan:
        return planning.plan(old, new, environment, restart=restart)

    def simulate(self, document: YuniKornDocument, environment: Environment) -> Snapshot:
        return reports.simulate(document, environment, self.version)

    def pools(self, document: YuniKornDocument, resources: tuple[str, ...] = ()) -> Iterable[Pool]:
        return guided.pools(document, resources)
