"""What a change's page offers to one person. Each action checks for itself."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from queueadmin import clock
from queueadmin.accounts.models import User
from queueadmin.audit.models import Act, Event
from queueadmin.changes.actions.comment import may_comment
from queueadmin.changes.actions.review_emergency import took_part
from queueadmin.changes.actions.withdraw import role_to_withdraw
from queueadmin.changes.models import SUBMITTED, Change
from queueadmin.changes.permissions import may_break_glass, may_change_undo, may_postpone, may_roll_out
from queueadmin.changes.review.approvals import ApprovalCount, count_approvals, is_coauthor, members
from queueadmin.changes.review.cautions import cautions
from queueadmin.changes.review.checklist import MOMENTARY, SKIPPED_IN_EMERGENCY, Check, checklist
from queueadmin.changes.review.report import ChangeReport
from queueadmin.changes.timing.temporary import undo_problem
from queueadmin.changes.timing.windows import next_open
from queueadmin.clusters.models import Role
from queueadmin.clusters.permissions import roles
from queueadmin.notifications.channels import setup


@dataclass
class ChangeActions:
    user: User
    change: Change
    report: ChangeReport

    @cached_property
    def checks(self) -> list[Check]:
        return [*checklist(self.change, self.report), *cautions(self.change, self.report)]

    @cached_property
    def under_review(self) -> bool:
        return self.change.state in SUBMITTED and not self.change.stale

    @property
    def ready(self) -> bool:
        return not self._unmet

    @cached_property
    def is_coauthor(self) -> bool:
        return is_coauthor(self.user, self.change)

    @cached_property
    def edit(self) -> bool:
        editable = self.change.editable and not self.change.run_of_id
        return editable and Role.EDITOR in self._roles and may_change_undo(self.user, self.change)

    @property
    def review(self) -> bool:
        return self.under_review and (self._approver or self._owner) and may_change_undo(self.user, self.change)

    @property
    def approve(self) -> bool:
        return self._approver and all(review.reviewer != self.user for review in self._approval_count.approvals)

    @property
    def consent(self) -> bool:
        given = any(self.user in each.givers for each in self._approval_count.consents)
        return self._owner and not self._approver and not given

    @cached_property
    def roll_out(self) -> bool:
        return self.change.state in SUBMITTED and may_roll_out(self.user, self.change, self.report)

    @property
    def resume(self) -> bool:
        return self.change.state == Change.State.PAUSED and may_roll_out(self.user, self.change, self.report)

    @property
    def schedule(self) -> bool:
        return self.roll_out and self._unmet <= {"closed", *MOMENTARY}

    @property
    def unschedule(self) -> bool:
        return self.roll_out and may_postpone(self.user, self.change)

    @property
    def next_open(self) -> datetime | None:
        """The next time at which rollouts are allowed and no reservation is running, unless that is now."""
        now, cluster = clock.now(), self.change.cluster
        opens = next_open(cluster, max([now, *filter(None, (each.clears_at for each in self.report.findings))]))
        return None if opens == now else opens + timedelta(seconds=-opens.second % 60)

    @property
    def break_glass(self) -> bool:
        passable = {*SKIPPED_IN_EMERGENCY, *(["state"] if self.change.state == Change.State.DRAFT else [])}
        needed = not (self.ready and self.roll_out) and not self.change.version.repeats
        return needed and self._unmet <= passable and may_break_glass(self.user, self.change.cluster)

    @property
    def emergency_is_notified(self) -> bool:
        """Would any notification of an emergency go out?"""
        event = Event(action=Act.GLASS_BROKEN, cluster=self.change.cluster.name)
        return any(channel.wants(event) for channel in setup().channels.values())

    @property
    def to_confirm_if_temporary(self) -> list[str]:
        """What else must be typed if an emergency rollout gets an expiry time."""
        asked = set(self.report.to_confirm)
        return [name for name in replace(self.report, temporary=True).to_confirm if name not in asked]

    @property
    def review_emergency(self) -> bool:
        return Role.APPROVER in self._roles and not took_part(self.user, self.change)

    @property
    def comment(self) -> bool:
        return may_comment(self.user, self.change.cluster)

    @property
    def withdraw(self) -> bool:
        return self.change.editable and role_to_withdraw(self.user, self.change) in self._roles

    @cached_property
    def undo_problem(self) -> str:
        """What blocks the scheduled undo: this change, or the undo of this change."""
        expiry = getattr(self.change, "expiry", None) or getattr(self.change, "ends", None)
        return undo_problem(expiry.undo) if expiry and expiry.undo and expiry.undo.editable else ""

    @property
    def _unmet(self) -> set[str]:
        return {check.code for check in self.checks if not check.met}

    @cached_property
    def _roles(self) -> frozenset[str]:
        return roles(self.user, self.change.cluster)

    @cached_property
    def _approval_count(self) -> ApprovalCount:
        return count_approvals(self.change, self.report)

    @property
    def _approver(self) -> bool:
        return Role.APPROVER in self._roles and not self.is_coauthor

    @cached_property
    def _owner(self) -> bool:
        return self._approval_count.is_owner(self.user) and members(self.change.cluster).contains(self.user)
