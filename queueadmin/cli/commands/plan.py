"""`queueadmin plan`"""

from dataclasses import replace
from typing import Any

import click

from queueadmin.cli.inputs import Config, Inputs, file_command, print_assumed_version, read, reading
from queueadmin.cli.output import no_answer, print_findings, print_json, say
from queueadmin.cli.rules_file import RulesFile, rules_option
from queueadmin.core.comparison import ConfigComparison
from queueadmin.core.diff import diff
from queueadmin.core.findings import NOT_CHECKED, Finding, Severity, Unreadable, of_severity
from queueadmin.core.impact.risks import gap
from queueadmin.core.plan import Action, Plan
from queueadmin.core.scheduler import Scheduler


@click.command()
@click.argument("old_path", metavar="OLD")
@click.argument("new_path", metavar="NEW")
@click.option("--restart", is_flag=True, help="Load NEW with a restart, after any drain.")
@rules_option
@file_command
def command(inputs: Inputs, old_path: str, new_path: str, restart: bool, rules_path: str | None, as_json: bool) -> int:
    """Show the steps from OLD to NEW, and the rollback plan.

    Exits 1 if NEW has an error, no plan exists, or a house rule blocks the change. Exits 2 if a part of either file
    cannot be checked.
    """
    old, rules = inputs.open(old_path), RulesFile(rules_path)
    with reading(new_path):
        try:
            new = inputs.parse(new_path, read(new_path), like=old)
            plan, undo = _plans(old, new, restart)
            plan = replace(plan, findings=(*plan.findings, *rules.findings(new, old)))
        except Unreadable as error:
            if not error.refused:
                raise
            plan, undo = Plan(False, (), (error.finding,)), None
    if as_json:
        restore_plan = {"undo": undo and _as_json(old.scheduler, undo)}
        print_json(_as_json(old.scheduler, plan) | restore_plan | old.scheduler_json())
    else:
        _print(new_path, plan, undo)
    print_assumed_version([old])
    unchecked = plan.direct is None or any(finding.code == NOT_CHECKED for finding in plan.findings)
    if unchecked and not of_severity(plan.findings, Severity.ERROR):
        return no_answer("part of the change was not checked")
    return int(not _is_usable(plan))


def _plans(old: Config, new: Config, restart: bool) -> tuple[Plan, Plan | None]:
    """The plan with all findings on NEW, and the plan that undoes it."""
    if not (old.source.whole and new.source.whole):
        return Plan(None, (), (*old.notes, *new.notes)), None
    before, verdict = old.check(), new.check()
    plan = _as_the_file_allows(new, ConfigComparison(old.checked, new.checked, restart).plan, old, new)
    gaps = gap(plan, diff(old.document, new.document)) if plan.drains else ()
    # A fault that the change brings is the answer, and comes before the effects of its steps.
    known = {finding.fingerprint for finding in before.findings}
    brought = [each for each in verdict.findings if each.fingerprint not in known and each.code != NOT_CHECKED]
    findings = tuple(dict.fromkeys([*brought, *new.in_file(plan.findings), *gaps, *verdict.findings]))
    plan = replace(plan, findings=findings, steps=() if verdict.accepted is False else plan.steps)
    if not _is_usable(plan):
        return plan, None
    undo = new.scheduler.plan(new.document, old.document, new.environment).as_rollback
    undo = _as_the_file_allows(new, undo, new, old)
    errors = of_severity(before.findings, Severity.ERROR)
    undo = replace(undo, findings=tuple(dict.fromkeys([*old.in_file(undo.findings), *errors])))
    if undo.drains or undo.restarts or not _is_usable(undo):
        cost = undo.job.lower() if _is_usable(undo) else "may be refused"
        warning = Finding(Severity.WARNING, "hard-to-undo", f"Undoing this change {cost}.")
        plan = replace(plan, findings=(*findings, warning))
    return plan, undo


def _as_the_file_allows(file: Config, plan: Plan, before: Config, after: Config) -> Plan:
    """The product that loads this kind of file may refuse what the scheduler itself would do."""
    obstacles = file.source.obstacles(before.document, after.document, plan)
    if of_severity(obstacles, Severity.ERROR):
        return replace(plan, steps=(), findings=(*obstacles, *of_severity(plan.findings, Severity.ERROR)))
    return replace(plan, findings=(*plan.findings, *obstacles))


def _is_usable(plan: Plan) -> bool:
    return bool(plan.steps or plan.direct) and not of_severity(plan.findings, Severity.ERROR)


def _as_json(scheduler: Scheduler[Any], plan: Plan) -> dict[str, object]:
    return {
        "direct": plan.direct,
        "destructive": [finding.as_json() for finding in plan.destructive],
        "findings": [finding.as_json() for finding in plan.findings],
        "steps": [
            {
                "action": step.action,
                "summary": step.summary,
                "config": None if step.config is None else scheduler.decode(step.config),
                "queues": [queue.path for queue in step.queues],
            }
            for step in plan.steps
        ],
    }


def _print(path: str, plan: Plan, undo: Plan | None) -> None:
    order = (Severity.DESTRUCTIVE, Severity.ERROR, Severity.WARNING)
    print_findings(path, sorted(plan.findings, key=lambda finding: order.index(finding.severity)))
    if undo is None:
        say("There is no plan until the problems above are fixed.", colour="red")
        return
    if not _is_usable(plan):
        say("A house rule blocks this change. Without that rule, this would be the plan.", colour="red")
    unsure = " Part of it was not checked." if plan.direct is None else ""
    _print_steps(f"{plan.job}.{unsure}", plan)
    if _is_usable(undo):
        _print_steps(f"Rollback plan: {undo.job.lower()}.", undo)
    else:
        say("There is no safe rollback plan.", bold=True)
        for finding in of_severity(undo.findings, Severity.ERROR):
            say(f"  {finding.message}")


def _print_steps(heading: str, plan: Plan) -> None:
    say(heading, bold=True)
    for number, step in enumerate(plan.steps, 1):
        verb = "Send to the API" if plan.needs_store and step.action is Action.REFRESH else step.action.verb
        say(f"  {number}. {verb}: {step.summary}")
