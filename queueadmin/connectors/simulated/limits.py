"""How much a config lets a load have, by the same rules that explain why applications wait."""

from bisect import bisect_left
from typing import Any

from queueadmin.connectors.simulated.loads import GB_PER_CORE, Load
from queueadmin.connectors.simulated.work import MASTER
from queueadmin.core.document import Document
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.scheduler import Scheduler
from queueadmin.core.snapshot import Environment
from queueadmin.core.units import MB, MEMORY
from queueadmin.core.workloads.causes import CauseCode
from queueadmin.core.workloads.recording import RecordedApplication, Sample, Size

NO_LIMIT = (CauseCode.UNEXPLAINED, CauseCode.UNKNOWN)


def allowed_gb(scheduler: Scheduler[Any], document: Document, environment: Environment, load: Load) -> int:
    """As if it were alone on the cluster."""
    part = WaitingCauses.require(scheduler)
    master = None if load.namespace else Size(MASTER[MEMORY] / MB, 1)
    application = RecordedApplication(
        id="load", user=load.user, queue=load.queue, partition=load.partition, submitted=0, started=0, master=master
    )

    def is_held_back(containers: int) -> bool:
        one = GB_PER_CORE * 1024
        sample = Sample(0, containers * one, containers, containers, one, 1, 1)
        return any(
            wait.cause.code not in NO_LIMIT for wait in part.waits(document, environment, [(application, sample)])
        )

    most = load.memory_gb // GB_PER_CORE
    given = bisect_left(range(most), True, lo=min(1, most), key=is_held_back)
    return load.memory_gb if given == most else given * GB_PER_CORE
