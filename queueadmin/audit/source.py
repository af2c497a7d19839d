"""Where the action now under way comes from."""

from collections.abc import Callable
from contextvars import ContextVar

from django.http import HttpRequest, HttpResponse

source: ContextVar[str] = ContextVar("source", default="server")

Handler = Callable[[HttpRequest], HttpResponse]


def remember_source(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        token = source.set(request.META.get("REMOTE_ADDR", "")[:64])
        try:
            return get_response(request)
        finally:
            source.reset(token)

    return middleware
