"""Reading what a page sent."""

import re
from typing import Any, TypeVar

from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, QueryDict

from queueadmin.accounts.models import User
from queueadmin.audit.refusals import Invalid
from queueadmin.core.document import MAX_BYTES

M = TypeVar("M", bound=Model)
T = TypeVar("T")

PAGE_SIZE = 50


class SignedIn(HttpRequest):
    user: User


def number(data: QueryDict, name: str) -> int | None:
    text = str(data.get(name, ""))
    return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else None


def text(request: HttpRequest, name: str, limit: int = 10_000) -> str:
    value = request.POST.get(name, "").strip()
    if len(value) > limit or "\0" in value:
        raise Invalid(f"The {name} may have up to {limit:,} characters, and no NUL.")
    return value


def uploaded(request: HttpRequest) -> bytes:
    if "file" not in request.FILES:
        raise Invalid("Choose a file.")
    file: Any = request.FILES["file"]
    return bytes(file.read(MAX_BYTES + 1))


def paged(request: HttpRequest, rows: QuerySet[M]) -> Page[M]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def paged_list(request: HttpRequest, rows: list[T]) -> Page[T]:
    return Paginator(rows, 4 * PAGE_SIZE).get_page(request.GET.get("page"))
