from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from queueadmin.audit.refusals import Refusal


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error), **error.data}, error.status)
    return exception_handler(error, context)
