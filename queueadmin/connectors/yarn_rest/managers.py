"""A cluster's ResourceManagers: which one is active, and what it reports."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import httpx2

from queueadmin.connectors import user_groups
from queueadmin.connectors.base import Unreachable
from queueadmin.connectors.transport.deadline import Deadline, in_parallel
from queueadmin.connectors.transport.kerberos import Tickets
from queueadmin.connectors.yarn_rest.options import YarnOptions
from queueadmin.connectors.yarn_rest.reader import Reader, Status
from queueadmin.connectors.yarn_rest.site import is_on
from queueadmin.connectors.yarn_rest.workload import cursor as cursors
from queueadmin.connectors.yarn_rest.workload.lists import Lists, ended_since
from queueadmin.connectors.yarn_rest.workload.report import report
from queueadmin.core.snapshot import Host, HostRole, Loads, Snapshot
from queueadmin.core.workloads.recording import WorkloadReport

LOOK_SECONDS = 10
TAKEOVER_PAUSES = (1, 2, 3, 4)
STORE = "yarn.scheduler.configuration.store.class"
NOT_MUTABLE = f"This ResourceManager reads its queues from a file. Use the yarn-file connector, or set {STORE}."


@dataclass(frozen=True)
class Manager:
    url: str

    @property
    def host(self) -> str:
        return httpx2.URL(self.url).host

    @property
    def name(self) -> str:
        return httpx2.URL(self.url).netloc.decode()


@dataclass(frozen=True)
class Probe:
    manager: Manager
    status: Status | None
    error: Unreachable | None = None

    @property
    def active(self) -> bool:
        return self.status is not None and self.status.role == HostRole.ACTIVE

    @property
    def ready(self) -> bool:
        return self.status is not None and self.status.ready

    @property
    def description(self) -> str:
        if self.status is None:
            return str(self.error)
        cut_off = ", with no connection to ZooKeeper" if self.status.role == HostRole.STANDBY and not self.ready else ""
        return f"The ResourceManager at {self.manager.name} is {self.status.role}{cut_off}."

    def as_host(self) -> Host:
        started = self.status.started if self.status else ""
        if self.status and self.ready:
            return Host(self.manager.name, HostRole(self.status.role), started)
        return Host(self.manager.name, HostRole.DOWN, started, self.description)


class Managers:
    def __init__(self, options: YarnOptions, home: Path, *, mutable_store: bool = False, per_refresh: int = 1) -> None:
        """Does no I/O. `mutable_store` says whether the connector expects one, or a file."""
        self.options, self.mutable_store, self._per_refresh = options, mutable_store, per_refresh
        self.all = tuple(Manager(url) for url in options.urls)
        self.tickets = Tickets(options.kerberos, home) if options.kerberos else None
        self._observed: tuple[Manager, Lists] | None = None

    def reader(self, manager: Manager) -> Reader:
        return Reader(manager.url, self.options.user, ca_file=self.options.ca_file, tickets=self.tickets)

    def variables(self, deadline: Deadline) -> dict[str, str]:
        """What gives a command on this machine a Kerberos ticket."""
        return self.tickets.variables(deadline) if self.tickets else {}

    def probe(self, manager: Manager, deadline: Deadline) -> Probe:
        try:
            with self.reader(manager) as reader:
                return Probe(manager, reader.status(deadline))
        except Unreachable as error:
            return Probe(manager, None, error)

    def probe_all(self, deadline: Deadline) -> list[Probe]:
        """Check all of them. One that hangs still leaves time to work with another."""
        if len(self.all) > 1:
            deadline = deadline.within(min(LOOK_SECONDS, deadline.left / 3))
        return in_parallel(lambda manager: self.probe(manager, deadline), self.all)

    def active(self, deadline: Deadline) -> Manager:
        """Raises Unreachable."""
        return self._find_active(deadline)[0]

    def active_reader(self, deadline: Deadline) -> Reader:
        return self.reader(self.active(deadline))

    def _find_active(self, deadline: Deadline) -> tuple[Manager, list[Probe]]:
        """A lone ResourceManager is not asked."""
        if len(self.all) == 1:
            return self.all[0], []
        for pause in (*TAKEOVER_PAUSES, None):
            probes = self.probe_all(deadline)
            active = [each.manager for each in probes if each.active]
            if len(active) == 1:
                return active[0], probes
            if pause is None or deadline.left < 3 * pause or not any(each.ready for each in probes):
                break
            time.sleep(pause)
        if active:
            names = " and ".join(manager.name for manager in active)
            raise Unreachable(f"{names} are each ACTIVE. Check that url lists the ResourceManagers of one cluster.")
        raise Unreachable(" ".join(["No ResourceManager is active.", *(each.description for each in probes)]))

    def observe(self, users: frozenset[str] = frozenset()) -> Snapshot:
        deadline = Deadline(self.options.timeout)
        active, probes = self._find_active(deadline)
        with self.reader(active) as reader:
            status = reader.active_status(deadline)
            snapshot, listed = reader.observation(status, deadline)
            self._observed = active, listed
            loads = None if self.mutable_store else self._loads(active, status, reader.refreshes(deadline))
        site = snapshot.site
        faults = [self.wrong_store(site), self.unlisted_peers(site)] if site else []
        faults += [f"{each.manager.name} cannot take over. {each.description}" for each in probes if not each.ready]
        known, notice = self.groups(users | {each.user for each in snapshot.applications}, deadline)
        return replace(
            snapshot,
            groups=known,
            loads=loads,
            hosts=tuple(each.as_host() for each in probes),
            notices=tuple(filter(None, (*snapshot.notices, *faults, notice))),
        )

    def workload(self, cursor: bytes) -> WorkloadReport:
        """It uses the lists of an observation that was just made, once."""
        deadline, last = Deadline(self.options.timeout), cursors.read(cursor)
        observed, self._observed = self._observed, None
        # Another worker may have reported since.
        if observed and (not observed[1].fresh or (last and observed[1].asked <= last.at)):
            observed = None
        with self.reader(observed[0] if observed else self.active(deadline)) as reader:
            listed = observed[1] if observed else reader.applications(deadline)
            found = report(listed, last, lambda since: ended_since(reader, since, deadline))
        groups, _ = self.groups(frozenset(each.user for each in found.applications), deadline)
        for each in found.applications:
            each.groups = groups.get(each.user)
        return found

    def loads(self, deadline: Deadline) -> Loads:
        with self.reader(active := self.active(deadline)) as reader:
            return self._loads(active, reader.active_status(deadline), reader.refreshes(deadline))

    def _loads(self, active: Manager, status: Status, refreshes: int | None) -> Loads:
        host, lag = self.options.host_of(active.url), self.options.count_lag
        return Loads(host, status.started, refreshes, str(status.started_on), lag, self._per_refresh)

    def groups(self, users: frozenset[str], deadline: Deadline) -> tuple[dict[str, tuple[str, ...]], str]:
        if self.options.groups_command is None:
            return {}, ""
        return user_groups.look_up(self.options.groups_command, users, deadline, self.variables(deadline))

    def wrong_store(self, site: Mapping[str, str]) -> str:
        store = site.get(STORE, "file").strip()
        if (store != "file") == self.mutable_store:
            return ""
        if self.mutable_store:
            return NOT_MUTABLE
        return (
            f"This ResourceManager keeps its queues in a {store} store. It ignores the file and rejects a refresh. Use "
            "the yarn-mutation connector."
        )

    def unlisted_peers(self, site: Mapping[str, str]) -> str:
        if not is_on(site, "yarn.resourcemanager.ha.enabled"):
            return ""
        ids = site.get("yarn.resourcemanager.ha.rm-ids", "").replace(",", " ").split()
        if len(ids) <= len(self.all):
            return ""
        return (
            f"This cluster has {len(ids)} ResourceManagers ({', '.join(ids)}), but clusters.toml lists "
            f"{len(self.all)}. One that is not listed is not written, checked or restarted, and may take over with "
            "different queues. List them all."
        )
