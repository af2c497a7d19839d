"""Sign-ins reach the audit trail from here, since Django's own views and backends carry them out."""

from typing import Any

from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver

from queueadmin.accounts.models import User
from queueadmin.audit.models import Act
from queueadmin.audit.record import record


@receiver(user_logged_in)
def signed_in(user: User, **_: Any) -> None:
    record(Act.SIGNED_IN, f"{user} signed in", by=user)


@receiver(user_logged_out)
def signed_out(user: User | None, **_: Any) -> None:
    if user:
        record(Act.SIGNED_OUT, f"{user} signed out", by=user)


@receiver(user_login_failed)
def sign_in_failed(credentials: dict[str, str], **_: Any) -> None:
    # An unknown name is not recorded: it is often a password typed into the wrong box.
    user = User.objects.filter(username=credentials.get("username", "")).first()
    record(Act.SIGN_IN_FAILED, "A sign-in failed", by=user or "(unknown name)")
