"""Starting a scheduled rollout: with every check made again, and never late."""

from django.db import transaction

from queueadmin import clock
from queueadmin.audit.refusals import Refusal
from queueadmin.changes.appraisal import appraise, unloaded_edit
from queueadmin.changes.checklist import PASSING, checklist, merges_by_itself
from queueadmin.changes.lookup import lock_change
from queueadmin.changes.merging import merge_change
from queueadmin.changes.models import Change, Expiry, Schedule, Timing
from queueadmin.changes.rebasing import leaves_the_edit, rebase
from queueadmin.changes.rights import require_may_roll_out
from queueadmin.changes.versions import miss_schedule
from queueadmin.changes.windows import local
from queueadmin.rollouts.starting import launch_change


@transaction.atomic
def fire(schedule_id: int) -> None:
    change = lock_change(Schedule.objects.values_list("change", flat=True).get(pk=schedule_id))
    schedule = change.schedules.filter(pk=schedule_id, state=Timing.PENDING, at__lte=clock.now()).first()
    if schedule is None:
        return
    if schedule.late:
        miss_schedule(change, schedule, schedule.outcome or "No worker started it in time.")
        return
    try:
        with transaction.atomic():
            _start(lock_change(change.pk), schedule)
    except Refusal as refusal:
        codes = {blocker["code"] for blocker in refusal.data.get("blockers", ())}
        if codes and codes <= PASSING:
            change.schedules.filter(pk=schedule_id).update(outcome=str(refusal))
        else:
            miss_schedule(change, schedule, str(refusal))


def _start(change: Change, schedule: Schedule) -> None:
    is_undo = Expiry.objects.filter(undo=change).exists()
    if change.stale and merges_by_itself(change):
        if why := unloaded_edit(change.cluster):
            raise Refusal(f"{why}.")
        merged = merge_change(change)
        if leaves_the_edit(change, merged):
            if merged.document.checksum == merged.sides.theirs.checksum:
                raise Refusal("The live config has this edit already, so there is nothing to do.")
            rebase(change, merged, by=None, note=f"Merged with {change.cluster.live} at its scheduled time")
    appraisal = appraise(change)
    require_may_roll_out(schedule.by, change, appraisal)
    change.schedules.filter(pk=schedule.pk).update(state=Timing.FIRED, outcome="")
    # An undo's destructive effects were confirmed with the change that it ends; the checklist holds it to those.
    confirm = [*schedule.confirm, *(appraisal.harmed if is_undo else ())]
    rollout = launch_change(change, appraisal, checklist(change, appraisal), by=schedule.by, confirm=confirm)
    change.schedules.filter(pk=schedule.pk).update(rollout=rollout.pk)
    rollout.say(f"It was scheduled for {local(change.cluster, schedule.at)}, and everything was checked again.")
