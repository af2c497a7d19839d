"""The worker's part: reading LDAP groups again, and clearing out what has expired."""

import time
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from huey.contrib.djhuey import db_task

from queueadmin import clock
from queueadmin.accounts.models import Provider, User
from queueadmin.accounts.throttle import forget_old_attempts
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.identity.groups import follow_groups
from queueadmin.identity.outside import Unavailable, confirm

EVERY = timedelta(minutes=5)

_last_round = [float("-inf")]


def sweep() -> None:
    if time.monotonic() - _last_round[0] >= EVERY.total_seconds():
        _last_round[0] = time.monotonic()
        keep_accounts_current()


@db_task(priority=-10)  # type: ignore[untyped-decorator]
def keep_accounts_current() -> None:
    forget_old_attempts()
    SessionStore.clear_expired()
    if settings.LDAP:
        recheck_directory()


def recheck_directory() -> None:
    """A directory that is down takes nothing away: its people's confirmations just grow old."""
    from queueadmin.identity.ldap import UnreadableEntry, look_up

    due = User.objects.filter(provider=Provider.LDAP, confirmed__lt=clock.now() - EVERY / 2)
    # In random order, so that a round that breaks off does not always leave out the same people.
    for pk in list(due.order_by("?").values_list("pk", flat=True)):
        user = due.filter(pk=pk).first()
        try:
            identity = user and look_up(user.directory_name)
        except UnreadableEntry:
            continue
        except Unavailable:
            return
        if user and identity and identity.subject == user.subject:
            confirm(user, identity)
        elif user:
            _gone(user)


@transaction.atomic
def _gone(user: User) -> None:
    follow_groups(user, [])
    User.objects.filter(pk=user.pk).update(confirmed=None)
    record(Act.USER_SAVED, f"{user} is no longer in the directory. Their sessions and tokens have stopped working")
