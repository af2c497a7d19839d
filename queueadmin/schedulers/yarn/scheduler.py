"""The Capacity Scheduler behind the interface that all schedulers share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from queueadmin.core.catalogue import Spec
from queueadmin.core.plan import Plan, Step
from queueadmin.core.pool import Pool
from queueadmin.core.scheduler import ReadBack, Scheduler, Verdict
from queueadmin.core.snapshot import Environment, LiveQueue, Snapshot
from queueadmin.schedulers.xml.charset import decode, encode
from queueadmin.schedulers.xml.properties import read_site, write_site
from queueadmin.schedulers.yarn import catalogue, pools, readback, verdict
from queueadmin.schedulers.yarn.access_editing import YarnAccessEditing
from queueadmin.schedulers.yarn.document import YarnDocument
from queueadmin.schedulers.yarn.model import Tree
from queueadmin.schedulers.yarn.node_labels import NodeLabels
from queueadmin.schedulers.yarn.parts import YarnAcls, YarnEditing, YarnPlacementRules, YarnQueueTree, YarnStartup
from queueadmin.schedulers.yarn.per_user.part import YarnLimitChecks
from queueadmin.schedulers.yarn.planning.plan import plan
from queueadmin.schedulers.yarn.planning.repair import repair
from queueadmin.schedulers.yarn.reservations import Reservations, YarnSnapshot
from queueadmin.schedulers.yarn.rules import wrong_file
from queueadmin.schedulers.yarn.shapes import SHAPES, export, recognises, unwrap
from queueadmin.schedulers.yarn.sub_cluster import YarnRoutingTarget
from queueadmin.schedulers.yarn.text import detect_format
from queueadmin.schedulers.yarn.tree import build, build_unsized
from queueadmin.schedulers.yarn.upgrades import YarnUpgrades
from queueadmin.schedulers.yarn.values.in_force import YarnValues
from queueadmin.schedulers.yarn.versions.queues import FORKS, VERSIONS
from queueadmin.schedulers.yarn.workloads.advising import YarnAdvising
from queueadmin.schedulers.yarn.workloads.causes.part import YarnWaitingCauses
from queueadmin.schedulers.yarn.workloads.replay.part import YarnReplaying
from queueadmin.schedulers.yarn.workloads.saved_answer import YarnSavedListings


class Yarn(Scheduler[YarnDocument]):
    kind = "yarn"
    title = "YARN"
    site_filename = "yarn-site.xml"
    filename = "capacity-scheduler.xml"
    versions = VERSIONS
    forks = FORKS
    shapes = SHAPES
    snapshot_type = YarnSnapshot
    parts = (
        YarnQueueTree,
        YarnAcls,
        YarnAccessEditing,
        YarnPlacementRules,
        YarnEditing,
        YarnStartup,
        YarnRoutingTarget,
        NodeLabels,
        Reservations,
        YarnUpgrades,
        YarnLimitChecks,
        YarnValues,
        YarnWaitingCauses,
        YarnReplaying,
        YarnAdvising,
        YarnSavedListings,
    )

    recognises = staticmethod(recognises)
    unwrap = staticmethod(unwrap)
    require_config = staticmethod(detect_format.require_config)
    encode = staticmethod(encode)
    decode = staticmethod(decode)
    read_site = staticmethod(read_site)
    write_site = staticmethod(write_site)
    export = staticmethod(export)

    def read(self, data: bytes) -> YarnDocument:
        return YarnDocument(data)

    def catalogue(self) -> Sequence[Spec]:
        return catalogue.specs(self.version)

    def check(self, document: YarnDocument, environment: Environment) -> Verdict:
        tree = self._tree(document, environment)
        found = verdict.check(tree, environment.live)
        return replace(found, findings=(*found.findings, *wrong_file.mutable_store(tree, environment)))

    def plan(self, old: YarnDocument, new: YarnDocument, environment: Environment, *, restart: bool = False) -> Plan:
        return plan(self._tree(old, environment), self._tree(new, environment), environment, restart=restart)

    def repair(self, good: YarnDocument, refused: YarnDocument, environment: Environment) -> tuple[Step, ...]:
        return repair(self._tree(good, environment), self._tree(refused, environment), environment)

    def read_back(self, document: YarnDocument, snapshot: Snapshot) -> ReadBack:
        return readback.read_back(self._tree(document, Environment.of(snapshot)), snapshot)

    def simulate(self, document: YarnDocument, environment: Environment) -> Snapshot:
        tree = self._tree(document, environment)
        queues = (
            LiveQueue(path, "", queue.state, queue.leaf, queue.implicit, reported=readback.reported(tree, queue))
            for path, queue in tree.queues.items()
        )
        return YarnSnapshot(tuple(queues), environment.nodes or (), version=self.version, site=environment.site)

    def pools(self, document: YarnDocument, resources: tuple[str, ...] = ()) -> Iterable[Pool]:
        return document.derived(_pools, self.version, resources)

    def _tree(self, document: YarnDocument, environment: Environment) -> Tree:
        return build(document, self.version, environment)


def _pools(document: YarnDocument, version: str, resources: tuple[str, ...]) -> tuple[Pool, ...]:
    return tuple(pools.pools(build_unsized(document, version), resources))
