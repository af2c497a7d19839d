"""Who waits at a moment and why, also where the config is not known."""

from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.parts.waiting import WaitingCauses
from queueadmin.core.workloads.causes import Cause, CauseCode, Moment, Wait, lost_share


def waits_at(moment: Moment, config: CheckedConfig | None) -> list[Wait]:
    if not any(sample.asked_containers for _, sample in moment):
        return []
    if config and (part := WaitingCauses.of(config.scheduler)):
        return part.waits(config.document, config.environment, moment)
    unknown = Cause(CauseCode.UNKNOWN)
    return [Wait(application, unknown, lost_share(sample)) for application, sample in moment if sample.asked_containers]
