"""A cluster's house rules, what breaks them today, and their exceptions."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from msgspec.structs import replace

from queueadmin.changes.actions.grant_exception import end_exception, grant_exception
from queueadmin.changes.actions.set_house_rules import (
    checked_rule,
    import_house_rules,
    remove_house_rule,
    save_house_rule,
    switch_house_rule,
)
from queueadmin.changes.house_rules.judging import judge_live
from queueadmin.changes.house_rules.stored import rules_file, rules_number, rules_of
from queueadmin.clusters.models import Cluster
from queueadmin.clusters.permissions import find_cluster
from queueadmin.core.house_rules.breaches import demand
from queueadmin.core.house_rules.rule import ABOUT_CHANGES, ROOT, TICKET, TITLES, Rule, RuleKind, RuleSet
from queueadmin.core.house_rules.validate import KEYS_OF
from queueadmin.core.parts.values import ValuesInForce
from queueadmin.refusals import Invalid, Refusal
from queueadmin.web.forms import house_rules as forms
from queueadmin.web.middleware import SignedIn
from queueadmin.web.workspace import Workspace


@require_http_methods(["GET", "POST"])
def rules(request: SignedIn, name: str) -> HttpResponse:
    if request.method == "POST":
        cluster, form = find_cluster(request.user, name), forms.RuleForm(request.POST)
        table, sent = form.table(), form.cleaned_data
        save_house_rule(cluster.pk, table, by=request.user, was=sent["was"], number=sent["number"])
        applies = "It applies to open changes too." if sent["enabled"] else "It is switched off."
        messages.success(request, f"The rule is saved. {applies}")
        return redirect("house-rules", name)
    workspace = Workspace.open(request, name)
    cluster = workspace.cluster
    found, part = rules_of(cluster), ValuesInForce.of(cluster.scheduler)
    live = cluster.readable(cluster.live.checksum) if cluster.live else None
    queues = [queue for queue in live.queues if queue.path] if live else []
    context = {
        "ws": workspace,
        "rows": _rows(cluster, found),
        "exceptions": found.exceptions,
        "number": rules_number(cluster),
        "kinds": TITLES if part else {},
        "paths": list(dict.fromkeys(queue.path for queue in queues)),
        "partitions": sorted({queue.partition for queue in queues}),
    }
    if part and (rule := _being_edited(request, found)):
        context |= _form_context(rule, part)
    return render(request, "house_rules/rules.html", context)


def _being_edited(request: SignedIn, found: RuleSet) -> Rule | None:
    if (kind := request.GET.get("add", "")) in TITLES:
        pattern, most = TICKET * (kind == RuleKind.TICKET), 2 if kind == RuleKind.WAITS else None
        return Rule(name="", kind=RuleKind(kind), under=ROOT, pattern=pattern, max=most)
    return next((rule for rule in found.rules if rule.name == request.GET.get("edit")), None)


def _form_context(rule: Rule, part: ValuesInForce[Any]) -> dict[str, Any]:
    settings = {each.key: f"{each.title} ({each.key})" for each in part.settings()}
    return {
        "form": forms.typed_values(rule),
        "form_title": TITLES[rule.kind],
        "keys": KEYS_OF[rule.kind],
        "choices": {
            "Settings": settings | ({rule.setting: rule.setting} if rule.setting not in (*settings, "") else {}),
            "Effective values": {f"{forms.EFFECTIVE}{each.key}": each.title for each in part.effective},
        },
        "has_labels": any(each.by_label for each in part.effective),
    }


def _rows(cluster: Cluster, found: RuleSet) -> list[dict[str, Any]]:
    """A rule that is switched off is judged too, so that the admin sees what it would find."""
    judged = judge_live(cluster, replace(found, rules=tuple(replace(each, enabled=True) for each in found.rules)))
    return [
        {
            "rule": rule,
            "demand": demand(rule, ValuesInForce.of(cluster.scheduler)),
            "about_changes": rule.kind in ABOUT_CHANGES,
            "not_judged": judged.not_judged.get(rule.name),
            "breaches": [each for each in judged.breaches if each.rule.name == rule.name],
        }
        for rule in found.rules
    ]


@require_safe
def preview(request: SignedIn, name: str) -> HttpResponse:
    """What would break the rule that is being typed. Nothing is stored."""
    cluster = find_cluster(request.user, name)
    try:
        table = forms.RuleForm(request.GET).table()
        if request.GET.get("kind") == RuleKind.BOUND and not table.keys() & {"min", "max", "allowed"}:
            raise Invalid("Enter a bound or the allowed values, to see which queues break the rule today.")
        rule = checked_rule(cluster, {"name": "This rule"} | table)
    except Refusal as problem:
        context = {"problem": str(problem).removeprefix("“This rule”: ")}
    else:
        context = _rows(cluster, RuleSet(rules=(rule,)))[0]
    return render(request, "house_rules/form.html#preview", {"row": context})


@require_POST
def switch(request: SignedIn, name: str) -> HttpResponse:
    switch_house_rule(find_cluster(request.user, name).pk, by=request.user, **forms.SwitchForm(request.POST).parsed())
    return redirect("house-rules", name)


@require_POST
def remove(request: SignedIn, name: str) -> HttpResponse:
    remove_house_rule(find_cluster(request.user, name).pk, by=request.user, **forms.RuleNameForm(request.POST).parsed())
    return redirect("house-rules", name)


@require_http_methods(["GET", "POST"])
def file(request: SignedIn, name: str) -> HttpResponse:
    cluster = find_cluster(request.user, name)
    if request.method == "GET":
        return rules_file(cluster)
    sent = forms.RulesFileForm(request.POST, request.FILES).parsed()
    import_house_rules(cluster.pk, sent["file"], by=request.user, number=sent["number"])
    messages.success(request, "The rules and exceptions are now those of the file.")
    return redirect("house-rules", name)


@require_POST
def grant(request: SignedIn, name: str) -> HttpResponse:
    cluster, sent = find_cluster(request.user, name), forms.ExceptionForm(request.POST).parsed()
    grant_exception(cluster.pk, by=request.user, **sent)
    messages.success(request, "The exception is granted.")
    return redirect("change", sent["change"]) if sent["change"] else redirect("house-rules", name)


@require_POST
def end(request: SignedIn, name: str) -> HttpResponse:
    end_exception(find_cluster(request.user, name).pk, by=request.user, **forms.ExceptionKeyForm(request.POST).parsed())
    return redirect("house-rules", name)
