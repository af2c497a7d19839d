"""Standing changes, and the calendar."""

from datetime import date, timedelta

from django.db.models import QuerySet

from queueadmin import clock
from queueadmin.api.serializers import standing as serializers
from queueadmin.api.serializers.base import ReasonIn
from queueadmin.api.serializers.changes import AtVersionIn, ChangeDetailOut
from queueadmin.api.views.base import ListView, View, endpoint
from queueadmin.changes.actions.set_recurrence import propose_standing, set_recurrence
from queueadmin.changes.models import Change
from queueadmin.changes.policy import policy_of
from queueadmin.changes.standing.models import Run
from queueadmin.rollouts.actions import standing
from queueadmin.rollouts.standing.calendar import CalendarEntry, calendar

USUAL_DAYS = timedelta(27)


class Calendar(View):
    pagination_class = None

    @endpoint(serializers.CalendarEntryOut, many=True, query=serializers.DaysIn)
    def get(self, name: str) -> list[CalendarEntry]:
        """List the runs of standing changes, the scheduled rollouts, the change windows and the freezes."""
        cluster = self.cluster()
        first = self.query["first_day"] or clock.now().astimezone(policy_of(cluster).zone).date()
        return calendar(cluster, first, self.query["last_day"] or min(first, date.max - USUAL_DAYS) + USUAL_DAYS)


class Propose(View):
    @endpoint(ChangeDetailOut, body=serializers.StandingIn, status=201)
    def post(self, name: str) -> Change:
        """Open a standing change, and submit it for review."""
        return propose_standing(self.cluster().pk, by=self.user, **self.body)


class Times(View):
    @endpoint(ChangeDetailOut, body=serializers.RecurrenceIn)
    def put(self, pk: int) -> Change:
        """Make an open change a standing one, or give it other times. This counts as an edit."""
        return set_recurrence(self.change().pk, by=self.user, **self.body)

    @endpoint(ChangeDetailOut)
    def delete(self, pk: int) -> Change:
        """Make an open standing change an ordinary one. This counts as an edit."""
        return set_recurrence(self.change().pk, by=self.user, periods=())


class Runs(ListView):
    """List the runs of a standing change, newest first, from the next one back."""

    serializer_class = serializers.RunOut
    queryset = Run.objects.none()

    def get_queryset(self) -> QuerySet[Run]:
        return self.change().runs.all()


class Start(View):
    @endpoint(ChangeDetailOut, body=AtVersionIn)
    def post(self, pk: int) -> Change:
        """Start an approved standing change, or resume a paused one."""
        return standing.start_standing(self.change().pk, by=self.user, **self.body)


class Pause(View):
    @endpoint(ChangeDetailOut, body=ReasonIn)
    def post(self, pk: int) -> Change:
        """Pause a standing change. A run that is in force is reversed now."""
        return standing.pause_standing(self.change().pk, by=self.user, **self.body)


class End(View):
    @endpoint(ChangeDetailOut, body=ReasonIn)
    def post(self, pk: int) -> Change:
        """End a standing change before its last day. A run that is in force is reversed now."""
        return standing.end_standing(self.change().pk, by=self.user, **self.body)


class Reopen(View):
    @endpoint(ChangeDetailOut)
    def post(self, pk: int) -> Change:
        """Stop a standing change and make it a draft again. That cancels its approvals."""
        return standing.reopen_standing(self.change().pk, by=self.user)


class KeepEdits(View):
    @endpoint(ChangeDetailOut, body=ReasonIn)
    def post(self, pk: int) -> Change:
        """Let a waiting reversal leave out the settings that were edited during its run. It needs a `reason`."""
        return standing.keep_edits(self.change().pk, by=self.user, **self.body)
