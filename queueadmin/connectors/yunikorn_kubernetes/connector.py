"""Writes the ConfigMap, rolls the Deployment and reads the scheduler's REST API."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from queueadmin.connectors.base import Connector, ConnectorError, Diagnosis, Refused, Stored, Unknown, Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.yunikorn_kubernetes import (
    deployment,
    diagnosis,
    namespaces,
    nodes,
    partitions,
    stalls,
    store,
)
from queueadmin.connectors.yunikorn_kubernetes.client.kept_session import KeptSession
from queueadmin.connectors.yunikorn_kubernetes.client.kube import Kube
from queueadmin.connectors.yunikorn_kubernetes.configmaps import Layers
from queueadmin.connectors.yunikorn_kubernetes.options import YuniKornOptions
from queueadmin.connectors.yunikorn_kubernetes.rest import Loaded, Rest
from queueadmin.connectors.yunikorn_kubernetes.workload.report import read_workload
from queueadmin.core.findings import Unreadable
from queueadmin.core.parts.loading import expected_checksum
from queueadmin.core.snapshot import Snapshot
from queueadmin.core.workloads.recording import WorkloadReport
from queueadmin.schedulers.yunikorn.shim_settings import HOT_REFRESH

POLL_SECONDS = 0.5
LOOK_SECONDS = 10
PATIENCE_SECONDS = 2
"""How long a refresh waits before it asks validate-conf whether waiting is of any use."""
NO_HOT_REFRESH = f"The scheduler runs with {HOT_REFRESH} off, so only a restart loads a config."


class YuniKornKubernetes(Connector[YuniKornOptions]):
    options_type = YuniKornOptions
    kinds = ("yunikorn",)

    @property
    def can_restart(self) -> bool:
        return self.options.deployment is not None

    def read(self, known: Iterable[bytes] = ()) -> Stored:
        layers = self._layers()
        faults = layers.faults(self.target.scheduler.version)
        return Stored(layers.content, layers.configs.metadata.resource_version, faults=faults)

    def _layers(self) -> Layers:
        return self._session.read(store.read, Deadline(self.options.timeout))

    @cached_property
    def _session(self) -> KeptSession:
        return KeptSession(self.options)

    def write(self, content: bytes, expected: Stored) -> None:
        deadline = Deadline(self.options.timeout)
        with Kube(self.options, deadline) as kube, Rest(self.options.url) as rest:
            running = _updatable_partitions(rest, _look(deadline))
            if not (dropped := self._dropped(running, expected.content, content)):
                store.replace(kube, content, expected.content)
                return
            # One that does not answer may be failing to start on the stored file, so nothing may stop this write.
            if running is not None:
                if self.options.deployment is None:
                    raise Unreachable(
                        f"Removing the partition {min(dropped)} hangs a running scheduler, so this change needs a "
                        "restart. Set deployment in clusters.toml."
                    )
                deployment.roll(kube, self.options.deployment, dry_run=True)
            partitions.replace_without_reload(kube, rest, content, expected.content, answering=running is not None)

    def _dropped(self, running: set[str] | None, stored: bytes, content: bytes) -> set[str]:
        kept = self._partitions_in(content)
        if kept is None:
            return set()
        return ((self._partitions_in(stored) or set()) if running is None else running) - kept

    def _partitions_in(self, content: bytes) -> set[str] | None:
        with suppress(Unreadable):
            return {queue.partition for queue in self.target.scheduler.read(content).queues}
        return None

    def refresh(self) -> None:
        deadline = Deadline(self.options.timeout)
        layers, wanted = self._layers(), ""
        content = layers.content
        with suppress(Unreadable):
            wanted = expected_checksum(self.target.scheduler, self.target.scheduler.read(content))
        with Rest(self.options.url) as rest:
            if not _await_checksum(rest, wanted, Deadline(min(PATIENCE_SECONDS, deadline.left / 2))):
                return
            objection = ""
            with suppress(Unreachable):
                objection = rest.objection(content, _look(deadline))
            if objection:
                raise Refused(objection)
            stalls.require_updates(layers, self.target.scheduler)
            if problem := _await_checksum(rest, wanted, deadline):
                with suppress(Unreachable):
                    loaded = rest.loaded(_look(Deadline(self.options.timeout))).checksum
                    problem = next(stalls.earlier_group(layers, self.target.scheduler, loaded), problem)
                raise Unknown(f"The stored config was not loaded within {deadline}. {problem}")

    def restart(self) -> None:
        if (name := self.options.deployment) is None:
            raise Unreachable("This cluster has no deployment in clusters.toml.")
        deadline, before = Deadline(self.options.restart_timeout), ""
        with Kube(self.options, deadline) as kube:
            with suppress(Unreachable):
                before = self._started(deadline)
            store.update(kube, Layers.resuming)
            stalls.require_start(store.read(kube), self.target.scheduler)
            deployment.roll(kube, name)
            deployment.await_rolled(kube, name)
        self._await_new_process(before, deadline)

    def _await_new_process(self, before: str, deadline: Deadline) -> None:
        outcome: ConnectorError = Unknown("The Deployment was restarted, but no time was left to check the scheduler.")
        for _ in deadline.ticks(POLL_SECONDS):
            try:
                if self._started(deadline) not in (before, ""):
                    return
            except Unreachable as error:
                # A question that the deadline cut short says nothing new.
                if deadline.left:
                    outcome = Refused(
                        f"The scheduler did not come back after the Deployment was restarted. {error} See its log."
                    )
            else:
                outcome = Unknown("The Deployment was restarted, but no new scheduler with a partition answers at url.")
        raise outcome

    def _started(self, deadline: Deadline) -> str:
        # A connection that is kept would stay with the old pod.
        with Rest(self.options.url) as rest:
            look = _look(deadline)
            rest.loaded(look)
            return rest.started(look)

    def observe(self, users: frozenset[str] = frozenset()) -> Snapshot:
        deadline = Deadline(self.options.timeout)
        with Rest(self.options.url) as rest:
            loaded = rest.loaded(deadline)
            snapshot = rest.snapshot(loaded.checksum, deadline)
        notices: list[str] = []
        stored_on = False
        snapshot = replace(snapshot, namespaces_unread="The Kubernetes API could not be read.")
        try:
            layers = self._session.read(store.read, deadline)
            stored_on = layers.hot_refresh
            notices += [*layers.notices(), *stalls.earlier_group(layers, self.target.scheduler, loaded.checksum)]
            snapshot = self._session.read(partial(namespaces.with_namespaces, snapshot), deadline)
            snapshot = replace(snapshot, nodes=self._session.read(partial(nodes.with_health, snapshot.nodes), deadline))
        except ConnectorError as error:
            notices.append(f"Whether nodes are ready or cordoned is unknown. {error}")
        return replace(snapshot, notices=(*_hot_refresh_notice(loaded, stored_on), *notices))

    def workload(self, cursor: bytes) -> WorkloadReport:
        return read_workload(self.options.url, cursor, self.options.timeout)

    def diagnose(self) -> Iterator[Diagnosis]:
        with Kube(self.options, Deadline(self.options.timeout)) as kube:
            yield from diagnosis.diagnose(kube, self.options)


def _look(deadline: Deadline) -> Deadline:
    """For one question to a scheduler that may be hung, leaving time for what follows."""
    return deadline.within(min(LOOK_SECONDS, deadline.seconds / 4))


def _updatable_partitions(rest: Rest, deadline: Deadline) -> set[str] | None:
    """Those that a write to the ConfigMap would reach. None if the scheduler does not say."""
    with suppress(Unreachable):
        return rest.partitions(deadline) if rest.loaded(deadline).hot_refresh else set()
    return None


def _await_checksum(rest: Rest, wanted: str, deadline: Deadline) -> str:
    """Returns what was seen instead, or nothing once the checksum shows."""
    problem = "No time was left to check the scheduler."
    for number, _ in enumerate(deadline.ticks(POLL_SECONDS / 2)):
        try:
            loaded = rest.loaded(deadline)
        except Unreachable as error:
            problem = str(error) if deadline.left or not number else problem
            continue
        if loaded.checksum == wanted:
            return ""
        if not loaded.hot_refresh:
            raise Unreachable(NO_HOT_REFRESH)
        problem = f"The scheduler still reports the checksum {loaded.checksum[:8].lower()}. Only its log can say why."
    return problem


def _hot_refresh_notice(loaded: Loaded, stored_on: bool) -> list[str]:
    if loaded.hot_refresh:
        return []
    return [NO_HOT_REFRESH + (" The ConfigMaps have it on, so one restart fixes this." if stored_on else "")]
