"""Why a queue's applications waited, from the recorded causes."""

from collections.abc import Mapping

from queueadmin.clusters.models import Cluster
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.workloads.causes import Cause
from queueadmin.core.workloads.explanation import Explanation, explain


def explained(cluster: Cluster, causes: Mapping[Cause, float]) -> Explanation:
    part = WaitingCauses.of(cluster.scheduler)
    return explain(part, causes) if part else Explanation(0, ())
