"""Making and revoking API tokens."""

import secrets
from datetime import timedelta

from django.shortcuts import get_object_or_404

from queueadmin import clock
from queueadmin.accounts.models import Token, User
from queueadmin.audit.models import Act
from queueadmin.audit.record import SYSTEM, record
from queueadmin.audit.refusals import action

DEFAULT_DAYS = 90
MAX_DAYS = 730


@action
def create_token(
    user: User, *, by: User | None, name: str, days: int = DEFAULT_DAYS, read_only: bool = False
) -> tuple[Token, str]:
    """The secret is returned once and never stored. With no `by`, the server's own command is acting."""
    secret = f"qa_{secrets.token_urlsafe(32)}"
    expires = clock.now() + timedelta(days=days)
    token = user.tokens.create(name=name, digest=Token.digest_of(secret), read_only=read_only, expires=expires)
    record(Act.TOKEN_CREATED, f"Token “{name}” for {user}, valid for {days} days", by=by or SYSTEM, read_only=read_only)
    return token, secret


@action
def revoke_token(token_id: int, *, by: User) -> None:
    token = get_object_or_404(Token.objects.all() if by.is_superuser else by.tokens.all(), pk=token_id)
    token.revoked = token.revoked or clock.now()
    token.save()
    record(Act.TOKEN_REVOKED, f"Token “{token}” of {token.user}", by=by)
