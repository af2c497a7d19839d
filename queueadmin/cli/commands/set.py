"""`queueadmin set`"""

from collections.abc import Iterator
from dataclasses import replace

import click

from queueadmin.cli.inputs import Inputs, file_command, has_errors, print_assumed_version, read, reading
from queueadmin.cli.output import Failure, no_answer, print_findings, print_json, say, write
from queueadmin.cli.rules_file import RulesFile, rules_option
from queueadmin.core import diff
from queueadmin.core.document import Address, Document, Put, QueueId
from queueadmin.core.operations.values import set_all
from queueadmin.core.queue_names import Unresolved, resolve

GENERAL = "general"


@click.command()
@click.argument("path", metavar="FILE")
@click.argument("queue")
@click.argument("words", metavar="[KEY=VALUE]... [QUEUE KEY=VALUE...]...", nargs=-1)
@click.option("--unset", metavar="KEY", multiple=True, help="Remove this setting from the first QUEUE.")
@click.option("--partition", help="The partition, if the scheduler has several.")
@click.option("-o", "--output", metavar="FILE", default="-", help="Write the result to this file.")
@click.option("-i", "--in-place", is_flag=True, help="Replace FILE.")
@click.option("--force", is_flag=True, help="Write the file even if the result has errors or unchecked parts.")
@rules_option
@file_command
def command(
    inputs: Inputs,
    path: str,
    queue: str,
    words: tuple[str, ...],
    unset: tuple[str, ...],
    partition: str | None,
    output: str,
    in_place: bool,
    force: bool,
    rules_path: str | None,
    as_json: bool,
) -> int:
    """Change settings in a config and check the result. The rest of the file stays exactly as it is.

    QUEUE is a full path, a unique short name, or `general` for the general settings. Exits 1 if the result has an
    error, and 2 if it can be checked only in part. In both cases it is printed, but not written to a file.
    """
    if in_place and (output != "-" or path == "-"):
        raise click.UsageError("--in-place needs a file to replace, and cannot be used with --output.")
    rules = RulesFile(rules_path)
    with reading(path):
        original = read(path)
        old = inputs.parse(path, original)
    edits = list(_edits(old.document, _partition(old.document, partition), [queue, *words], unset))
    data = old.source.rewrap(set_all(old.checked, edits).data)
    target = path if in_place else output
    new = inputs.parse(target, data, like=old)
    verdict = new.check()
    verdict = replace(verdict, findings=(*verdict.findings, *rules.findings(new, old)))
    failed = has_errors(verdict)
    written = target != "-" and (force or bool(verdict.accepted and not failed))
    if written and in_place:
        _require_unchanged(path, original)
    if written or (target == "-" and not as_json):
        write(target, data)
    if as_json:
        changes = diff.as_json(diff.diff(old.document, new.document))
        findings = [finding.as_json() for finding in verdict.findings]
        result = {"accepted": verdict.accepted, "findings": findings, "changes": changes, "written": written}
        print_json(result | {"content": new.scheduler.decode(data) if target == "-" else None} | new.scheduler_json())
    else:
        print_findings(path if target == "-" else target, verdict.findings, err=True)
        if target != "-" and not written:
            advice = "Fix the errors in the same command, or add" if failed else "To write it unchecked, add"
            say(f"{target} was not written. {advice} --force.", err=True)
    print_assumed_version([new])
    return int(failed) if failed or verdict.accepted else no_answer("part of the result was not checked")


def _edits(document: Document, partition: QueueId, words: list[str], unset: tuple[str, ...]) -> Iterator[Put]:
    queue, pending = _queue(document, partition, words[0]), not unset
    for key in unset:
        if Address(*queue, key) not in document.settings:
            say(f"{words[0]} has no setting {key} to remove.", err=True)
        yield Put(Address(*queue, key), None)
    for word in words[1:]:
        key, equals, value = word.partition("=")
        if equals:
            yield Put(Address(*queue, key), value)
        elif pending:
            raise click.UsageError(f"“{word}” is not KEY=VALUE. Write it with no space around the =.")
        else:
            queue = _queue(document, partition, word)
        pending = not equals
    if pending:
        raise click.UsageError("Give a KEY=VALUE after each queue, or --unset KEY.")


def _partition(document: Document, name: str | None) -> QueueId:
    partitions = [queue for queue in document.queues if not queue.path]
    if name is None and len(partitions) == 1:
        return partitions[0]
    if (wanted := QueueId(name or "default", "")) in partitions:
        return wanted
    known = ", ".join(each.partition for each in partitions)
    advice = f"Give --partition one of: {known}" if known else "Leave out --partition"
    raise Failure(f"There is no partition “{wanted.partition}”. {advice}.")


def _queue(document: Document, partition: QueueId, name: str) -> QueueId:
    if name == GENERAL:
        return partition
    try:
        return resolve(name, document.subtree(partition))
    except Unresolved as error:
        raise Failure(
            str(error) if error.suggestions else f"{error} For the general settings, give `{GENERAL}`."
        ) from None


def _require_unchanged(path: str, expected: bytes) -> None:
    with reading(path):
        if read(path) != expected:
            raise Failure(f"{path} changed while it was being checked, so it was not written. Run the command again.")
