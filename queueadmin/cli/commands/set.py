"""`queueadmin set`"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import groupby

import click

from queueadmin.cli.editing import FileEdit, edit_command
from queueadmin.cli.output import Failure, say
from queueadmin.core.bulk.access import GrantAccess, RevokeAccess
from queueadmin.core.bulk.outcome import BulkOperation, Outcome
from queueadmin.core.bulk.patterns import is_pattern
from queueadmin.core.bulk.settings import SetMany
from queueadmin.core.document import Address, Put, QueueId
from queueadmin.core.house_rules.rule import Rights
from queueadmin.core.operations.values import set_all
from queueadmin.core.queue_names import Unresolved, resolve
from queueadmin.core.wording import counted

GENERAL = "general"
GROUP = "group:"


@click.command()
@click.argument("path", metavar="FILE")
@click.argument("queue")
@click.argument("words", metavar="[KEY=VALUE]... [QUEUE KEY=VALUE...]...", nargs=-1)
@click.option("--unset", metavar="KEY", multiple=True, help="Remove this setting from the first QUEUE.")
@click.option("--grant", metavar="NAME", multiple=True, help="Give a user, or group:NAME, access to the first QUEUE.")
@click.option("--revoke", metavar="NAME", multiple=True, help="Take a user, or group:NAME, off the first QUEUE's ACLs.")
@click.option(
    "--right",
    type=click.Choice([right.value for right in Rights]),
    help="Which ACL. By default --grant uses submit, and --revoke both.",
)
@edit_command
def command(
    edit: FileEdit,
    queue: str,
    words: tuple[str, ...],
    unset: tuple[str, ...],
    grant: tuple[str, ...],
    revoke: tuple[str, ...],
    right: str | None,
) -> int:
    """Change settings in a config and check the result. The rest of the file stays exactly as it is.

    QUEUE is a full path, a unique short name, a pattern, or `general` for the general settings. In a pattern, * is any
    text and + is text with no dot: 'root.etl.*' is every queue below root.etl, and 'root.+' is each child of root.

    Exits 1 if the result has an error, and 2 if it can be checked only in part. In both cases it is printed, but not
    written to a file.
    """
    if right and not (grant or revoke):
        raise click.UsageError("--right needs --grant or --revoke.")
    if queue == GENERAL and (grant or revoke):
        raise click.UsageError("The general settings have no ACL. Give a queue or a pattern.")
    access = [
        kind(
            queue=queue,
            partition=edit.partition.partition,
            users=tuple(name.removeprefix("user:") for name in names if not name.startswith(GROUP)),
            groups=tuple(name.removeprefix(GROUP) for name in names if name.startswith(GROUP)),
            right=Rights(right or default),
        )
        for kind, names, default in ((RevokeAccess, revoke, Rights.BOTH), (GrantAccess, grant, Rights.SUBMIT))
        if names
    ]
    steps = [*_steps(edit, [queue, *words], unset, needs_setting=not (unset or access)), *access]
    checked, outcomes = edit.old.checked, []
    # The settings of single queues are made together, because one size may depend on another.
    for single, group in groupby(steps, lambda step: isinstance(step, Put)):
        if single:
            checked = replace(checked, document=set_all(checked, [step for step in group if isinstance(step, Put)]))
            continue
        for step in group:
            assert isinstance(step, BulkOperation)
            outcomes.append(step.outcome(checked))
            checked = replace(checked, document=outcomes[-1].document)
            if not edit.as_json:
                _print(step, outcomes[-1])
    left_out = [asdict(remark) for each in outcomes for remark in each.left_out]
    remarks = [asdict(remark) for each in outcomes for remark in each.access]
    return edit.finish(checked.document, **({"left_out": left_out, "access": remarks} if outcomes else {}))


def _steps(
    edit: FileEdit, words: list[str], unset: tuple[str, ...], *, needs_setting: bool
) -> Iterator[Put | BulkOperation]:
    def step(key: str, value: str | None) -> Put | BulkOperation:
        if isinstance(chosen, str):
            return SetMany(queue=chosen, partition=edit.partition.partition, key=key, value=value)
        return Put(Address(*chosen, key), value)

    chosen, pending = _chosen(edit, words[0]), needs_setting
    for key in unset:
        if not isinstance(chosen, str) and Address(*chosen, key) not in edit.old.document.settings:
            say(f"{words[0]} has no setting {key} to remove.", err=True)
        yield step(key, None)
    for word in words[1:]:
        key, equals, value = word.partition("=")
        if equals:
            yield step(key, value)
        elif pending:
            raise click.UsageError(f"“{word}” is not KEY=VALUE. Write it with no space around the =.")
        else:
            chosen = _chosen(edit, word)
        pending = not equals
    if pending:
        raise click.UsageError("Give a KEY=VALUE after each queue, or --unset KEY, --grant NAME or --revoke NAME.")


def _chosen(edit: FileEdit, name: str) -> QueueId | str:
    """One queue, or a pattern."""
    if name == GENERAL:
        return edit.partition
    queues = edit.old.document.subtree(edit.partition)
    try:
        return name if is_pattern(name, queues) else resolve(name, queues)
    except Unresolved as error:
        raise Failure(
            str(error) if error.suggestions else f"{error} For the general settings, give `{GENERAL}`."
        ) from None


def _print(step: BulkOperation, outcome: Outcome) -> None:
    say(f"{step.note}: this changes {counted(outcome.queues, 'queue')}.", err=True)
    for remark in outcome.left_out:
        say(f"    Left out {remark}", err=True)
    for remark in outcome.access:
        say(f"    {remark}", err=True)
