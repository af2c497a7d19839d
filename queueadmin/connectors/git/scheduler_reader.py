"""The scheduler behind a repository. Another tool loads its config, so it is only asked."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from queueadmin.connectors.base import Diagnosis, Unreachable
from queueadmin.connectors.git.options import GitOptions
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.yarn_rest import diagnosis
from queueadmin.connectors.yarn_rest.managers import Managers
from queueadmin.connectors.yunikorn_kubernetes import namespaces
from queueadmin.connectors.yunikorn_kubernetes.rest import Rest
from queueadmin.connectors.yunikorn_kubernetes.workload.report import read_workload
from queueadmin.core.snapshot import Loads, Snapshot
from queueadmin.core.workloads.recording import WorkloadReport

UNPROVEN = "Without it, a change of settings that YARN does not report, such as mappings, cannot be verified."


class Watcher(ABC):
    managers: Managers | None = None
    """Where applications can be moved or killed."""

    def __init__(self, options: GitOptions, home: Path) -> None:
        """Does no I/O. Raises ValueError for a key that means nothing to this scheduler."""
        self.options = options

    @abstractmethod
    def observe(self, users: frozenset[str]) -> Snapshot: ...

    @abstractmethod
    def workload(self, cursor: bytes) -> WorkloadReport: ...

    def objection(self, content: bytes) -> str:
        """Why the scheduler would never load this config, if it can say so without loading it."""
        return ""

    def loads(self, deadline: Deadline) -> Loads | None:
        """None if it cannot be asked, or if no file can be seen to which a load could be tied."""
        return None

    def diagnose(self) -> Iterator[Diagnosis]:
        return iter(())


class YarnWatcher(Watcher):
    managers: Managers

    def __init__(self, options: GitOptions, home: Path) -> None:
        super().__init__(options, home)
        self.managers = Managers(options, home, per_refresh=len(options.urls))

    def observe(self, users: frozenset[str]) -> Snapshot:
        return self.managers.observe(users)

    def workload(self, cursor: bytes) -> WorkloadReport:
        return self.managers.workload(cursor)

    def loads(self, deadline: Deadline) -> Loads | None:
        if self.options.deployed_file:
            with suppress(Unreachable):
                return self.managers.loads(deadline)
        return None

    def diagnose(self) -> Iterator[Diagnosis]:
        yield from diagnosis.diagnose(self.managers)
        if not self.options.deployed_file:
            yield Diagnosis("deployed_file is not set", advice=UNPROVEN)


class YuniKornWatcher(Watcher):
    def __init__(self, options: GitOptions, home: Path) -> None:
        super().__init__(options, home)
        for key in ("user", "ca_file", "kerberos", "groups_command", "host_names", "deployed_file"):
            if getattr(options, key):
                raise ValueError(f"{key} is for YARN: remove it")
        if len(options.urls) > 1:
            raise ValueError("url must be the one address of YuniKorn's REST API")

    def observe(self, users: frozenset[str]) -> Snapshot:
        deadline = Deadline(self.options.timeout)
        with Rest(self.options.urls[0]) as rest:
            return rest.snapshot(rest.loaded(deadline).checksum, deadline)

    def workload(self, cursor: bytes) -> WorkloadReport:
        return read_workload(self.options.urls[0], cursor, self.options.timeout)

    def objection(self, content: bytes) -> str:
        with suppress(Unreachable), Rest(self.options.urls[0]) as rest:
            return rest.objection(content, Deadline(self.options.timeout))
        return ""

    def diagnose(self) -> Iterator[Diagnosis]:
        yield namespaces.unknown("This connector does not read Kubernetes.")


WATCHERS: dict[str, type[Watcher]] = {"yarn": YarnWatcher, "yunikorn": YuniKornWatcher}
