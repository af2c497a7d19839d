"""What every connector to a ResourceManager shares. A subclass adds how the config is stored and loaded."""

from collections.abc import Iterator
from typing import ClassVar, TypeVar

from queueadmin.connectors.base import Connector, Diagnosis, Target, Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.yarn_rest import applications, diagnosis, restarting
from queueadmin.connectors.yarn_rest.managers import Manager, Managers
from queueadmin.connectors.yarn_rest.options import YarnOptions
from queueadmin.connectors.yarn_rest.restarting import RestartResult
from queueadmin.core.findings import Unreadable
from queueadmin.core.parts.acls import Acls, Principals
from queueadmin.core.snapshot import Environment, Loads, Snapshot
from queueadmin.core.workloads.recording import WorkloadReport

YarnOptionsT = TypeVar("YarnOptionsT", bound=YarnOptions)
NO_RESTART = "clusters.toml does not configure a restart for this cluster. Add one, such as restart_command."


class YarnConnector(Connector[YarnOptionsT]):
    kinds = ("yarn",)
    can_end_applications = True
    mutable_store: ClassVar[bool] = False
    refreshes_on_each_host: ClassVar[bool] = False

    def __init__(self, options: YarnOptionsT, target: Target) -> None:
        super().__init__(options, target)
        per_refresh = len(options.urls) if self.refreshes_on_each_host else 1
        self.managers = Managers(options, target.home, mutable_store=self.mutable_store, per_refresh=per_refresh)

    def restart_one(self, manager: Manager, deadline: Deadline) -> RestartResult:
        """Restart one ResourceManager, or start it if it is down. The caller waits for it and proves that it is new."""
        raise Unreachable(NO_RESTART)

    def restart(self) -> None:
        restarting.restart_all(self.managers, self.restart_one)

    def restart_standby(self) -> None:
        restarting.restart_standbys(self.managers, self.restart_one)

    def observe(self, users: frozenset[str] = frozenset()) -> Snapshot:
        return self.managers.observe(users)

    def workload(self, cursor: bytes) -> WorkloadReport:
        return self.managers.workload(cursor)

    def loads(self) -> Loads | None:
        return None if self.mutable_store else self.managers.loads(Deadline(self.options.timeout))

    def move_application(self, application: str, queue: str) -> None:
        applications.move(self.managers, application, queue)

    def kill_application(self, application: str) -> None:
        applications.kill(self.managers, application)

    def diagnose(self) -> Iterator[Diagnosis]:
        return diagnosis.diagnose(self.managers, self._submitters)

    def _submitters(self) -> dict[str, Principals]:
        scheduler, snapshot = self.target.scheduler, self.observe()
        try:
            access = Acls.require(scheduler).access(scheduler.read(self.read().content), Environment.of(snapshot))
        except Unreadable as error:
            raise Unreachable(str(error)) from error
        return {each.path: access[each.id].submit for each in snapshot.queues if each.leaf and each.id in access}
