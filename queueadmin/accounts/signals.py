"""Sign-ins and sign-outs reach the audit trail from here, whichever view or middleware carries them out."""

from typing import Any

from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.dispatch import receiver

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import record


@receiver(user_logged_in)
def signed_in(user: User, **_: Any) -> None:
    record(Act.SIGNED_IN, f"{user} signed in", by=user, provider=user.provider)


@receiver(user_logged_out)
def signed_out(user: User | None, **_: Any) -> None:
    if user:
        record(Act.SIGNED_OUT, f"{user} signed out", by=user)
