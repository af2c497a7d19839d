"""What one ResourceManager says about itself."""

import re
from dataclasses import dataclass

import httpx2
import msgspec

from queueadmin.connectors.base import ConnectorError, Refused, Unknown, Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import Answer, BadStatus, Http, Unexpected
from queueadmin.connectors.transport.kerberos import Tickets
from queueadmin.connectors.yarn_rest import responses, site
from queueadmin.connectors.yarn_rest.options import BE_AN_ADMIN
from queueadmin.connectors.yarn_rest.queues import NodeState, live_nodes, live_queues
from queueadmin.connectors.yarn_rest.reservations import with_reservations
from queueadmin.connectors.yarn_rest.workload import lists
from queueadmin.connectors.yarn_rest.workload.retention import Retention, retention_of
from queueadmin.core.process_marks import is_among, running_at
from queueadmin.core.snapshot import HostRole, LiveQueue, Node, Snapshot
from queueadmin.schedulers.yarn.reservations import YarnSnapshot

API = "ws/v1/cluster"
CALL_COUNTS = "Hadoop:service=ResourceManager,name=RpcDetailedActivityForPort*"
WRAPPERS = re.compile(r"^(?:(?:java\.io\.IOException|org\.apache\.hadoop\.[\w.]+): |Failed to re-init queues ?: )+")
NO_RECOVERY = "Recovery is off, so a restart of the ResourceManager kills every application."


@dataclass(frozen=True)
class Status:
    role: str
    """As the ResourceManager reports it: a HostRole, or another word such as INITIALIZING."""
    version: str
    jvm_started: int | None
    """In milliseconds. None for a standby before 3.3, which does not say."""
    election: str
    """Its own description of its connection to ZooKeeper."""
    started_on: int = 0
    """When it last became active or, if it never has, a moment after the JVM started."""

    @property
    def started(self) -> str:
        """The mark of its process."""
        return running_at(self.started_on) if self.jvm_started is None else str(self.jvm_started)

    def is_newer_than(self, earlier: "Status") -> bool:
        """Was the host's process replaced since? A failover alone does not count."""
        if self.jvm_started is None:
            # Stepping down leaves this time as it was.
            return self.started_on != earlier.started_on
        return not is_among(self.started, [earlier.started])

    @property
    def fails_over(self) -> bool:
        """False where a person must make it active."""
        return not self.election.startswith("Could not find leader elector")

    @property
    def ready(self) -> bool:
        """Serving, or able to take over."""
        # TERMINATED proves nothing: a healthy standby that missed its first ZooKeeper event says so permanently.
        cut_off = self.election == "DISCONNECTED" or self.election.endswith(": false")
        return self.role == HostRole.ACTIVE or (self.role == HostRole.STANDBY and not cut_off)


def fault_in(answer: Answer) -> responses.Fault | None:
    """None if the body is not an exception as Hadoop writes it."""
    try:
        return msgspec.json.decode(answer.body, type=responses.FaultAnswer).remote_exception
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


class Reader(Http):
    def __init__(self, url: str, user: str = "", *, ca_file: str = "", tickets: Tickets | None = None) -> None:
        super().__init__(
            url,
            "The ResourceManager",
            {"user.name": user} if user else {},
            ca_file=ca_file,
            tickets=tickets,
            # Hadoop's filter against forged requests asks only that this header be there.
            headers={"X-XSRF-HEADER": "queueadmin"},
        )
        self._user = re.split("[/@]", tickets.login.principal)[0] if tickets else user

    def failure(self, answer: Answer, path: str) -> ConnectorError:
        """What an answer other than success means, to a request that changes something."""
        if httpx2.codes.is_redirect(answer.status):
            return Unreachable(f"{self.name} is no longer the active one.")
        if fault := fault_in(answer):
            reason = fault.message or f"{fault.exception}, with no reason given. See the ResourceManager's log."
        else:
            reason = answer.body[:8000].decode(errors="replace")
            if answer.status >= httpx2.codes.INTERNAL_SERVER_ERROR:
                # This may come from a proxy that gave up waiting.
                return Unknown(str(self.bad_status(answer, path)))
        reason = " ".join(reason.replace("\0", "").split())[:2000]
        if answer.status == httpx2.codes.UNAUTHORIZED or not reason or reason.startswith("<"):
            return self.bad_status(answer, path)
        if answer.status == httpx2.codes.FORBIDDEN:
            return Unreachable(f"{self.name} did not allow it: {reason.rstrip('.')}. {BE_AN_ADMIN}")
        return Refused(reason)

    def status(self, deadline: Deadline) -> Status:
        # In this order, an ACTIVE from an old process is never paired with the start time of a new one.
        started = self._jvm_started_unless_redirected(deadline)
        info = self.info(deadline)
        if started is None and info.ha_state == HostRole.ACTIVE:
            # It took over between the two requests, or the redirect is a gateway's.
            started, info = self.jvm_started(deadline), self.info(deadline)
        election = info.ha_zoo_keeper_connection_state
        return Status(info.ha_state, info.resource_manager_version, started, election, info.started_on)

    def info(self, deadline: Deadline) -> responses.Info:
        return self.get(f"{API}/info", responses.InfoAnswer, deadline).cluster_info

    def jvm_started(self, deadline: Deadline) -> int:
        runtime = self.get("jmx", responses.RuntimeAnswer, deadline, get="java.lang:type=Runtime::StartTime")
        return runtime.beans[0].start_time

    def _jvm_started_unless_redirected(self, deadline: Deadline) -> int | None:
        """Before 3.3, a standby redirects /jmx to the active one."""
        try:
            return self.jvm_started(deadline)
        except BadStatus as error:
            if error.status == httpx2.codes.TEMPORARY_REDIRECT:
                return None
            raise

    def active_status(self, deadline: Deadline) -> Status:
        status = self.status(deadline)
        if status.role != HostRole.ACTIVE:
            raise Unreachable(f"{self.name} is {status.role}, not ACTIVE.")
        return status

    def refreshes(self, deadline: Deadline) -> int | None:
        """Those that succeeded, up to one metrics period ago. A failed call is counted under its exception's name."""
        try:
            ports = self.get("jmx", responses.CallsAnswer, deadline, qry=CALL_COUNTS).beans
        except BadStatus:
            return None
        return sum(port.refresh_queues_num_ops for port in ports) if ports else None

    def every_setting(self, deadline: Deadline) -> dict[str, str]:
        """These may hold secrets, so they must not be stored or shown."""
        listed = self.get("conf", responses.SiteAnswer, deadline).properties
        return {each.key: each.value for each in listed if each.value is not None}

    def snapshot(self, status: Status, deadline: Deadline) -> Snapshot:
        return self.observation(status, deadline)[0]

    def observation(self, status: Status, deadline: Deadline) -> tuple[Snapshot, lists.Lists]:
        settings, retention, notices = self._site(deadline)
        scheduler = (settings or {}).get("yarn.resourcemanager.scheduler.class", "")
        if scheduler.endswith((".FairScheduler", ".FifoScheduler")):
            raise Unreachable(f"{self.name} runs the {scheduler.rpartition('.')[2]}, not the CapacityScheduler.")
        queues = self.queues(deadline)
        listed = lists.look(self, status.started_on, retention, queues, deadline, recent=True)
        snapshot = YarnSnapshot(
            queues=queues,
            nodes=self._nodes(deadline),
            applications=listed.applications(),
            version=status.version,
            started=status.started,
            site=settings,
            notices=notices,
        )
        return with_reservations(snapshot, self, deadline), listed

    def applications(self, deadline: Deadline) -> lists.Lists:
        """Only that part of an observation."""
        started_on, retention = self.info(deadline).started_on, self._site(deadline)[1]
        return lists.look(self, started_on, retention, self.queues(deadline), deadline, recent=False)

    def _site(self, deadline: Deadline) -> tuple[dict[str, str] | None, Retention, tuple[str, ...]]:
        try:
            settings = self.every_setting(deadline)
        except (BadStatus, Unexpected) as error:
            return None, Retention(), (f"Site settings are unknown. {error}",)
        notices = () if site.is_on(settings, "yarn.resourcemanager.recovery.enabled") else (NO_RECOVERY,)
        return site.kept(settings), retention_of(settings, self._user), notices

    def queues(self, deadline: Deadline) -> tuple[LiveQueue, ...]:
        return live_queues(self.get(f"{API}/scheduler", responses.SchedulerAnswer, deadline).scheduler.scheduler_info)

    def _nodes(self, deadline: Deadline) -> tuple[Node, ...]:
        return live_nodes(self.get(f"{API}/nodes", responses.NodesAnswer, deadline, states=",".join(NodeState)))
