"""How an action says no, and how that is put on record."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import transaction
from django.http import HttpRequest, HttpResponse

from queueadmin.audit.models import Act
from queueadmin.audit.record import SYSTEM, record_rationed, record_refusal
from queueadmin.audit.source import Handler, visit

P = ParamSpec("P")
R = TypeVar("R")

_subject: ContextVar[dict[str, Any] | None] = ContextVar("subject", default=None)


class Refusal(Exception):
    """The message is for the person; `data` is for programs."""

    status = 409

    def __init__(self, message: str, **data: Any) -> None:
        super().__init__(message)
        self.data = data


class Forbidden(Refusal):
    status = 403


class Outdated(Refusal):
    """What the person saw is no longer what is there."""


class Stale(Refusal):
    """The live config is no longer the one that the edit started from."""

    status = 412


class Invalid(Refusal):
    status = 422


def concerning(cluster: object, change: int | None = None) -> None:
    """Name what the running action works on, for the record of a refusal."""
    if (subject := _subject.get()) is not None:
        subject.update(cluster=str(cluster), change=change)


def action(function: Callable[P, R]) -> Callable[P, R]:
    """Run in one transaction. A refusal rolls it back and is then recorded, once, by the outermost action."""

    @wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        if _subject.get() is not None:
            return function(*args, **kwargs)
        subject: dict[str, Any] = {}
        token = _subject.set(subject)
        try:
            with transaction.atomic():
                return function(*args, **kwargs)
        except Refusal as refusal:
            verb = function.__name__.replace("_", " ")
            record_refusal(f"{verb.capitalize()}: {refusal}", refusal.status, by=kwargs.get("by") or SYSTEM, **subject)
            raise
        finally:
            _subject.reset(token)

    return run


def note_refusals(get_response: Handler) -> Handler:
    """Record what a signed-in person was forbidden before any action began, such as a page for admins."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response, now = get_response(request), visit.get()
        user = getattr(request, "user", None)
        if response.status_code == 403 and now and not now.refusal_noted and user and user.is_authenticated:
            record_rationed(Act.REFUSED, f"Not allowed: {request.method} {request.path[:200]}", by=user)
        return response

    return middleware
