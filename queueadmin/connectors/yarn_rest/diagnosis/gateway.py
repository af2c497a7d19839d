"""What a gateway or proxy in front of a ResourceManager does not pass. Nothing here changes the cluster."""

from collections.abc import Iterator
from contextlib import suppress

import httpx2
import msgspec

from queueadmin.connectors.base import ConnectorError, Diagnosis, Unreachable
from queueadmin.connectors.transport.deadline import Deadline
from queueadmin.connectors.transport.http import BadStatus
from queueadmin.connectors.yarn_rest import responses
from queueadmin.connectors.yarn_rest.reader import API, Reader, fault_in
from queueadmin.schedulers.yarn.workloads.apps_answer import AppsAnswer

NO_APPLICATION = f"{API}/apps/application_0_0000/queue"
"""An id contains the time at which its ResourceManager started, so no cluster has this one."""
DIRECTLY = "Set url to the ResourceManager's own address"
ADMINS_ONLY = "If hadoop.security.instrumentation.requires.admin is true, the user must be in yarn.admin.acl."
NO_JMX = (
    "Without /jmx, queueadmin cannot tell a restart from a failover or count refreshes, so it neither observes the "
    f"cluster nor rolls out. {DIRECTLY}, or let the gateway pass /jmx with its query. {ADMINS_ONLY}"
)
NO_CONF = (
    "Without /conf, findings that depend on yarn-site.xml are only warnings, and a ResourceManager that is missing "
    f"from url is not noticed. {DIRECTLY}, or let the gateway pass /conf. {ADMINS_ONLY}"
)
NO_QUERY = (
    "Without it, user is not sent, each poll reads every application that YARN remembers, and reservations cannot be "
    f"read. {DIRECTLY}, or let the gateway pass the query of /{API}."
)
NO_PUT = (
    "Without PUT, applications cannot be moved or killed in a drain, and the yarn-mutation connector cannot write. "
    f"{DIRECTLY}, or let the gateway pass PUT and the X-XSRF-HEADER header to /{API}."
)
SIGN_IN = (
    "A gateway may be redirecting to its sign-in page, which queueadmin cannot use. "
    f"{DIRECTLY}, or to a Knox topology that accepts Kerberos or a password."
)


def why_silent(reader: Reader, deadline: Deadline) -> Iterator[Diagnosis]:
    """For an address that answers, but not with a ResourceManager's status."""
    try:
        reader.info(deadline)
    except BadStatus as error:
        if httpx2.codes.is_redirect(error.status):
            yield Diagnosis("The REST API", str(error), SIGN_IN)
        elif _serves_the_api_without_its_prefix(reader, deadline):
            problem = (
                f"{reader.name} serves /{API} as /v1/cluster, like Knox's RESOURCEMANAGER service. That service "
                "passes neither /jmx nor /conf."
            )
            yield Diagnosis("The REST API", problem, f"{DIRECTLY}, or to Knox's YARNUI service, which ends in /yarn.")
        return
    except Unreachable:
        return
    try:
        reader.jvm_started(deadline)
    except Unreachable as error:
        yield Diagnosis("/jmx", str(error), NO_JMX)


def _serves_the_api_without_its_prefix(reader: Reader, deadline: Deadline) -> bool:
    with suppress(Unreachable):
        reader.get("v1/cluster/info", responses.InfoAnswer, deadline)
        return True
    return False


def queries(reader: Reader, deadline: Deadline) -> Diagnosis:
    """YARN refuses a limit of 0, so an answer shows that it did not get the query."""
    subject = "A request's query reaches the ResourceManager"
    try:
        reader.get(f"{API}/apps", AppsAnswer, deadline, limit="0")
    except Unreachable as error:
        refused = isinstance(error, BadStatus) and error.status == httpx2.codes.BAD_REQUEST
        return Diagnosis(subject, "" if refused else str(error))
    return Diagnosis(subject, f"A gateway in front of the ResourceManager drops the query of /{API}/apps.", NO_QUERY)


def puts(reader: Reader, deadline: Deadline) -> Diagnosis:
    """Asks to move an application that cannot exist. Only the ResourceManager itself says that it has none."""
    subject = "A PUT reaches the ResourceManager"
    try:
        answer = reader.send("PUT", NO_APPLICATION, msgspec.json.encode({"queue": "root"}), deadline)
    except ConnectorError:
        return Diagnosis(subject, f"{reader.name} gave no answer to a PUT.", NO_PUT)
    if (fault := fault_in(answer)) is None:
        return Diagnosis(subject, f"{reader.name} answered a PUT with {answer.status}, and not as YARN does.", NO_PUT)
    if answer.status == httpx2.codes.NOT_FOUND:
        return Diagnosis(subject)
    problem = f"{reader.name} answered a PUT with {answer.status}: {' '.join(fault.message.split())[:500]}"
    return Diagnosis(subject, problem, "Set user, or kerberos if the cluster is secure.")
