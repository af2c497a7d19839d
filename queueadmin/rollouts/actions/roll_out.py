from collections.abc import Collection

from queueadmin.accounts.models import User
from queueadmin.audit.refusals import action
from queueadmin.changes.appraisal import appraise
from queueadmin.changes.checklist import checklist
from queueadmin.changes.lookup import lock_change, require_version
from queueadmin.changes.models import State
from queueadmin.clusters.access import require
from queueadmin.clusters.models import Role
from queueadmin.rollouts.launch import confirmation, launch, require_met, spares_drains
from queueadmin.rollouts.models import Rollout


@action
def roll_out(change_id: int, *, by: User, confirm: Collection[str] = (), version: int | None = None) -> Rollout:
    change = lock_change(change_id)
    require(by, Role.OPERATOR, change.cluster)
    require_version(change, version)
    appraisal = appraise(change)
    require_met(
        [*checklist(change, appraisal), *spares_drains(appraisal), *confirmation(appraisal.to_confirm, confirm)]
    )
    change.state = State.ROLLING_OUT
    change.save()
    return launch(change.cluster, appraisal, by=by, title=change.title, change=change)
