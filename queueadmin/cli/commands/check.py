"""`queueadmin check`"""

from dataclasses import replace
from itertools import islice

import click

from queueadmin.cli.inputs import Config, Inputs, file_command, has_errors, print_assumed_version, read
from queueadmin.cli.output import Failure, counted, no_answer, print_findings, print_json, say
from queueadmin.cli.rules_file import RulesFile, rules_option
from queueadmin.core import units
from queueadmin.core.findings import Severity, Unreadable, of_severity
from queueadmin.core.limits import Limit, Prominence
from queueadmin.core.parts.loading import Startup, expected_checksum
from queueadmin.core.scheduler import Verdict
from queueadmin.core.wording import listing

MOST_NOTES = 5
MOST_QUEUES_FOR_NOTES = 500
"""To word the limits of thousands of queues would take longer than the check."""


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--queues", "with_queues", is_flag=True, help="Also list each queue's effective share and limits.")
@click.option("--require-version", is_flag=True, help="Exit 2 unless --scheduler gives a version.")
@rules_option
@file_command
def command(
    inputs: Inputs,
    files: tuple[str, ...],
    with_queues: bool,
    require_version: bool,
    rules_path: str | None,
    as_json: bool,
) -> int:
    """Predict whether the scheduler would start on a config.

    Exits 1 if a file has an error, or breaks a house rule that blocks. Exits 2 if a file cannot be read, or can be
    checked only in part.
    """
    if require_version and not inputs.version:
        raise Failure(
            "Give the version that your cluster runs, because versions differ in what they accept. "
            'In .pre-commit-config.yaml, give the hook a line such as args: [--scheduler, "yarn:3.4.2"]'
        )
    status, by_kind, rules = 0, {}, RulesFile(rules_path)
    for path in files:
        try:
            config = inputs.parse(path, read(path))
        except Unreadable as error:
            status = max(status, _report_unreadable(path, error, as_json))
        else:
            status = max(status, _check(config, rules, with_queues, as_json))
            by_kind[config.scheduler.kind] = config
    print_assumed_version(by_kind.values())
    return status


def _report_unreadable(path: str, error: Unreadable, as_json: bool) -> int:
    if as_json:
        print_json(_as_json(path, Verdict(False if error.refused else None, (error.finding,))))
    if not (as_json and error.refused):
        print_findings(path, [error.finding], err=not error.refused)
    return 1 if error.refused else 2


def _check(config: Config, rules: RulesFile, with_queues: bool, as_json: bool) -> int:
    path, own = config.path, config.check()
    verdict = replace(own, findings=(*own.findings, *rules.findings(config)))
    if as_json:
        checksum = expected_checksum(config.scheduler, config.document)
        print_json(_as_json(path, verdict) | config.scheduler_json() | ({"checksum": checksum} if checksum else {}))
    else:
        if with_queues:
            _print_queues(verdict)
            _print_limits(verdict)
        print_findings(path, verdict.findings)
        if verdict.accepted and config.environment.nodes and not with_queues:
            _print_tight_limits(path, verdict)
        _print_summary(config, verdict, fails=has_errors(own))
    if has_errors(verdict):
        return 1
    return 0 if verdict.accepted else no_answer(f"part of {path} was not checked")


def _as_json(path: str, verdict: Verdict) -> dict[str, object]:
    findings = [finding.as_json() for finding in verdict.findings]
    return {"file": path, "accepted": verdict.accepted, "findings": findings, "queues": {}, **verdict.values}


def _print_summary(config: Config, verdict: Verdict, *, fails: bool) -> None:
    scheduler = f"{config.scheduler.title} {config.scheduler.version}"
    errors = len(of_severity(verdict.findings, Severity.ERROR))
    verb = "start on" if Startup.of(config.scheduler) else "save"
    if verdict.accepted is None:
        outcome, colour = f"not fully checked, so it is unknown whether {scheduler} would {verb} it", "yellow"
    elif not verdict.accepted:
        outcome, colour = f"{scheduler} would reject it", "red"
    elif errors:
        outcome, colour = (
            f"{scheduler} would {verb} it, but {'then fail' if fails else 'it breaks a house rule'}",
            "red",
        )
    else:
        outcome, colour = f"{scheduler} would {verb} it", "green"
    counts = f"{counted(errors, 'error')}, {counted(len(verdict.findings) - errors, 'warning')}"
    say(f"{config.path}: {outcome} ({counts}).", colour=colour)


def _print_queues(verdict: Verdict) -> None:
    rows = [("Queue", "Capacity", "Maximum", "Of cluster", "Guaranteed", "Ceiling")]
    for queue, shares in verdict.shares.items():
        for label, share in shares.items():
            name = f"{queue}{f' [{label}]' if label else ''}{' (stopped)' if queue in verdict.stopped else ''}"
            fraction = "" if share.fraction is None else units.percent(share.fraction)
            guaranteed, ceiling = units.resources(share.enforced_guarantee), units.resources(share.enforced_ceiling)
            rows.append((name, share.capacity, share.maximum, fraction, guaranteed, ceiling))
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    for number, row in enumerate(zip(*columns, strict=True)):
        say("  ".join(map(str.ljust, row, widths)).rstrip(), bold=not number or None)
    say()


def _print_limits(verdict: Verdict) -> None:
    for queue, shares in verdict.shares.items():
        for label, share in shares.items():
            if limits := share.shown_limits:
                say(f"{queue}{f' [{label}]' if label else ''}", bold=True)
                for limit in limits:
                    say(f"    {_worded(limit)}")
                say()


def _print_tight_limits(path: str, verdict: Verdict) -> None:
    """They are not warnings, since a small cluster has them with any config."""
    alike: dict[str, list[str]] = {}
    for queue, shares in islice(verdict.shares.items(), MOST_QUEUES_FOR_NOTES):
        for label, share in shares.items():
            for limit in share.shown_limits:
                if limit.note.prominence is Prominence.TIGHT and queue not in verdict.stopped:
                    alike.setdefault(_worded(limit), []).append(f"{queue}{f' on {label} nodes' if label else ''}")
    notes = [
        f"{path}: note: {'each of ' if queues[1:] else ''}{listing(queues, 4)}: {text}"
        for text, queues in alike.items()
    ]
    for note in notes[:MOST_NOTES]:
        say(note)
    if len(notes) > MOST_NOTES:
        say(f"{path}: note: There are more like these. --queues lists them all.")
    elif len(verdict.shares) > MOST_QUEUES_FOR_NOTES:
        say(f"{path}: note: Notes cover only the first {MOST_QUEUES_FOR_NOTES} queues. --queues lists all limits.")


def _worded(limit: Limit) -> str:
    return f"{limit.name}: {limit.value}{f' ({limit.note.reason})' if limit.note.reason else ''}"
