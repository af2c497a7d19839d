"""Showback with its prices, and the download of a recording."""

from typing import Any, cast, get_args
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from queueadmin.clusters.models import Role
from queueadmin.core import units
from queueadmin.refusals import Invalid
from queueadmin.showback.actions.download_recording import download_recording
from queueadmin.showback.actions.set_prices import set_prices
from queueadmin.showback.report import By
from queueadmin.showback.report import showback as showback_of
from queueadmin.showback.site_file import has_site_file
from queueadmin.web.forms.period import PeriodForm
from queueadmin.web.forms.prices import PricesForm
from queueadmin.web.middleware import SignedIn
from queueadmin.web.pagination import PAGE_SIZE
from queueadmin.web.workspace import Workspace
from queueadmin.workloads.usage.state import recording_state


@require_http_methods(["GET", "HEAD", "POST"])
def showback(request: SignedIn, name: str) -> HttpResponse:
    workspace = Workspace.open(request, name)
    cluster, period = workspace.cluster, PeriodForm(request.GET).chosen(default="month")
    if request.method == "POST":
        saved = set_prices(cluster.pk, *PricesForm(request.POST).prices(), by=request.user)
        messages.success(request, "The prices are saved." if saved else "This cluster has no prices now.")
        return redirect(request.get_full_path())
    by = cast(By, asked if (asked := request.GET.get("by")) in get_args(By) else "queue")
    report = showback_of(cluster, period, by)
    currency, typed = (report.prices.currency, report.prices.per_hour) if report.prices else ("", {})
    priceable = units.in_order({units.MEMORY, units.VCORE, *report.resources, *typed})
    context: dict[str, Any] = {
        "ws": workspace,
        "period": period,
        "period_query": urlencode(period.query),
        "recording": recording_state(cluster),
        "report": report,
        "page": Paginator(report.rows, PAGE_SIZE).get_page(request.GET.get("page")),
        "kinds": get_args(By),
        "partitioned": len({row.partition for row in report.rows}) > 1,
        "owned": any(row.owner for row in report.rows),
        "unpriced": [each for each in report.resources if report.prices and each not in report.prices.per_hour],
        "may_set_prices": Role.ADMIN in workspace.roles,
        "currency": currency,
        "typed": {each: typed.get(each, "") for each in priceable},
    }
    return render(request, "usage/showback.html", context)


@require_safe
def recording(request: SignedIn, name: str) -> HttpResponseBase:
    workspace, period, problem = Workspace.open(request, name), PeriodForm(request.GET).chosen(), ""
    cluster, replace_users = workspace.cluster, "replace_users" in request.GET
    if "download" in request.GET and not period.problem:
        try:
            file = download_recording(cluster, period, by=request.user, replace_users=replace_users)
        except Invalid as error:
            problem = str(error)
        else:
            return FileResponse(file, as_attachment=True, filename="recording.jsonl.gz")
    workspace.query.pop("download", None)
    # The period picker keeps the other parameters, and must not start a download.
    request.GET = workspace.query  # type: ignore[assignment]
    context = {"ws": workspace, "period": period, "recording": recording_state(cluster), "problem": problem}
    context |= {
        "replace_users": replace_users,
        "kept_days": settings.APPLICATION_DAYS,
        "has_site": has_site_file(cluster),
    }
    return render(request, "usage/recording.html", context, status=Invalid.status if problem else 200)
