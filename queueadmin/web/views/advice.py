"""The page with advice for a queue, and the button that makes a draft of it."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from queueadmin.changes.actions.take_advice import take_advice
from queueadmin.changes.advice import question_for
from queueadmin.clusters.permissions import find_cluster
from queueadmin.core.workloads.advice.advice import Goal
from queueadmin.core.workloads.replay.wording import match_sentence
from queueadmin.refusals import Refusal
from queueadmin.web.forms.advice import AdviceForm
from queueadmin.web.middleware import SignedIn, is_htmx
from queueadmin.web.workspace import Workspace
from queueadmin.workloads.replays import stored
from queueadmin.workloads.replays.periods import TITLES

MOST_LOCKS_SHOWN = 200


@require_safe
def advice(request: SignedIn, name: str) -> HttpResponse:
    """With htmx, only the part that waits for the worker."""
    workspace, form = Workspace.open(request, name), AdviceForm(request.GET)
    context: dict[str, Any] = {"ws": workspace, "periods": TITLES}
    try:
        _fill(context, workspace, form)
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return render(request, "advice/page.html#answer" if is_htmx(request) else "advice/page.html", context)


def _fill(context: dict[str, Any], workspace: Workspace, form: AdviceForm) -> None:
    """As far as it gets, so that a page with a problem still has its choices."""
    cluster = workspace.cluster
    context["resizes"] = form.valid_part().get("goal") == Goal.RIGHT_SIZE
    wanted = form.wanted()
    question = question_for(cluster, wanted)
    context |= {"choice": form.choice(), "queue": question.queue, "locked": question.locked}
    if context["resizes"]:
        below = cluster.document(question.live).subtree(question.queue)[1:]
        nearest = sorted(below, key=lambda each: (each not in question.locked, each.path.count(".")))
        context["lockable"] = sorted(nearest[: max(MOST_LOCKS_SHOWN, len(question.locked))])
    row = stored.ask(cluster, question, wanted.window, by=workspace.user)
    answer = row.answer(question)
    context |= {"row": row, "advice": answer, "match": answer and answer.match and match_sentence(answer.match)}


@require_POST
def take(request: SignedIn, name: str) -> HttpResponse:
    """The address says which advice it was, as that of its page does."""
    cluster, wanted = find_cluster(request.user, name), AdviceForm(request.GET).wanted()
    return redirect(take_advice(cluster.pk, wanted, request.POST.get("checksum", ""), by=request.user))
