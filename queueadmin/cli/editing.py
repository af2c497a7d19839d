"""What the commands that edit a file share: their options, and checking and writing the result."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import click

from queueadmin.cli.inputs import Config, Inputs, file_command, has_errors, print_assumed_version, read, reading
from queueadmin.cli.output import Failure, no_answer, print_findings, print_json, say, write
from queueadmin.cli.rules_file import RulesFile, rules_option
from queueadmin.core import diff
from queueadmin.core.document import Document, QueueId


@dataclass(frozen=True)
class FileEdit:
    inputs: Inputs
    path: str
    original: bytes
    old: Config
    partition: QueueId
    rules: RulesFile
    target: str
    in_place: bool
    force: bool
    as_json: bool

    def finish(self, document: Document, **more: object) -> int:
        """Check the result, write it in the file's own format, and return the exit status. `more` joins the JSON."""
        old, target = self.old, self.target
        data = old.source.rewrap(document.data)
        new = self.inputs.parse(target, data, like=old)
        verdict = new.check()
        verdict = replace(verdict, findings=(*verdict.findings, *self.rules.findings(new, old)))
        failed = has_errors(verdict)
        written = target != "-" and (self.force or bool(verdict.accepted and not failed))
        if written and self.in_place:
            self._require_unchanged()
        if written or (target == "-" and not self.as_json):
            write(target, data)
        if self.as_json:
            changes = diff.as_json(diff.diff(old.document, new.document))
            findings = [finding.as_json() for finding in verdict.findings]
            result = {"accepted": verdict.accepted, "findings": findings, "changes": changes, "written": written}
            content = new.scheduler.decode(data) if target == "-" else None
            print_json(result | more | {"content": content} | new.scheduler_json())
        else:
            print_findings(self.path if target == "-" else target, verdict.findings, err=True)
            if target != "-" and not written:
                advice = "Fix the errors in the same command, or add" if failed else "To write it unchecked, add"
                say(f"{target} was not written. {advice} --force.", err=True)
        print_assumed_version([new])
        return int(failed) if failed or verdict.accepted else no_answer("part of the result was not checked")

    def _require_unchanged(self) -> None:
        with reading(self.path):
            if read(self.path) != self.original:
                raise Failure(
                    f"{self.path} changed while it was being checked, so it was not written. Run the command again."
                )


def edit_command(function: Callable[..., int]) -> Callable[..., None]:
    """Add the shared options. In their place, and that of the argument `path`, the function gets a FileEdit."""

    @click.option("--partition", help="The partition, if the scheduler has several.")
    @click.option("-o", "--output", metavar="FILE", default="-", help="Write the result to this file.")
    @click.option("-i", "--in-place", is_flag=True, help="Replace FILE.")
    @click.option("--force", is_flag=True, help="Write the file even if the result has errors or unchecked parts.")
    @rules_option
    @file_command
    @functools.wraps(function)
    def run(
        inputs: Inputs,
        path: str,
        partition: str | None,
        output: str,
        in_place: bool,
        force: bool,
        rules_path: str | None,
        as_json: bool,
        **arguments: Any,
    ) -> int:
        if in_place and (output != "-" or path == "-"):
            raise click.UsageError("--in-place needs a file to replace, and cannot be used with --output.")
        rules = RulesFile(rules_path)
        with reading(path):
            original = read(path)
            old = inputs.parse(path, original)
        top, target = _partition(old.document, partition), path if in_place else output
        edit = FileEdit(inputs, path, original, old, top, rules, target, in_place, force, as_json)
        return function(edit, **arguments)

    return run


def _partition(document: Document, name: str | None) -> QueueId:
    partitions = [queue for queue in document.queues if not queue.path]
    if name is None and len(partitions) == 1:
        return partitions[0]
    if (wanted := QueueId(name or "default", "")) in partitions:
        return wanted
    known = ", ".join(each.partition for each in partitions)
    advice = f"Give --partition one of: {known}" if known else "Leave out --partition"
    raise Failure(f"There is no partition “{wanted.partition}”. {advice}.")
