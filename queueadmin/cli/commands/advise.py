"""`queueadmin advise`"""

from datetime import UTC, datetime
from functools import partial

import click
import msgspec

from queueadmin.cli.inputs import Config, Inputs, file_command, print_assumed_version
from queueadmin.cli.output import Failure, no_answer, print_json, say, write
from queueadmin.cli.recording_file import named_queue, open_recording, recording_option
from queueadmin.cli.rules_file import RulesFile, rules_option
from queueadmin.core import garbage_collection
from queueadmin.core.parts.advising import Advising
from queueadmin.core.workloads.advice.advice import Advice, Option, Result
from queueadmin.core.workloads.advice.fix_waiting import MOST_OPTIONS, fix_waiting
from queueadmin.core.workloads.advice.right_size import right_size
from queueadmin.core.workloads.advice.sizes import size_sentence
from queueadmin.core.workloads.advice.trials import Bench, blocked_by
from queueadmin.core.workloads.replay.jobs import ConfigFrom
from queueadmin.core.workloads.replay.replayer import Replayer
from queueadmin.core.workloads.replay.wording import match_sentence


@click.command()
@click.argument("path", metavar="LIVE")
@recording_option
@click.option("--queue", help="A leaf or a parent. By default the queue that waited most, or root with --right-size.")
@click.option("--partition", default="", help="YuniKorn's partition, if several have this queue.")
@click.option("--right-size", "resize", is_flag=True, help="Propose shares below the queue, from what jobs needed.")
@click.option("--lock", metavar="QUEUE", multiple=True, help="With --right-size: keep this queue's guarantee.")
@click.option("--option", "number", type=click.IntRange(1, MOST_OPTIONS), default=1, help="Which option to write.")
@click.option("-o", "--output", metavar="FILE", help="Write the proposed file. With -, print it.")
@rules_option
@file_command
def command(
    inputs: Inputs,
    path: str,
    recording_path: str,
    queue: str | None,
    partition: str,
    resize: bool,
    lock: tuple[str, ...],
    number: int,
    output: str | None,
    rules_path: str | None,
    as_json: bool,
) -> int:
    """Propose a change to LIVE under which the recorded jobs would have waited less.

    It needs --nodes. Exits 1 if there is nothing to propose, and 2 if the replay cannot be trusted.
    """
    if lock and not resize:
        raise click.UsageError("--lock needs --right-size.")
    if output == "-" and as_json:
        raise click.UsageError("With --json, the proposed file is in `config`. Leave out -o -.")
    rules, live = RulesFile(rules_path).rules, _opened(inputs, path)
    with garbage_collection.paused():
        recording = open_recording(recording_path, live)
    ran = [ConfigFrom(recording.period.start, live.document)]
    replayer = Replayer(live.scheduler, recording, ran, live.environment)
    bench = Bench(replayer, live.document, blocked_by(rules, datetime.now(UTC)) if rules else None)
    if resize:
        top = named_queue(queue or "root", partition, live, recording)
        advice = right_size(bench, top, {named_queue(name, top.partition, live, recording) for name in lock})
    else:
        advice = fix_waiting(bench, None if queue is None else named_queue(queue, partition, live, recording))
    if advice.options and number > len(advice.options):
        raise Failure(f"There is no option {number}: the advice has {len(advice.options)}.")
    chosen = advice.options[number - 1] if advice.options else None
    if as_json:
        options = [msgspec.to_builtins(each) | {"config": _text(live, each)} for each in advice.options]
        config = _text(live, chosen) if chosen else None
        print_json(msgspec.to_builtins(advice) | {"options": options, "config": config} | live.scheduler_json())
    elif advice.result is not Result.WITHHELD:
        _print(advice, output, number)
    if chosen and output:
        write(output, _file(live, chosen))
    elif output:
        say("There is no file to write.", err=True)
    print_assumed_version([live])
    if advice.result is Result.WITHHELD:
        return no_answer(f"there is no advice. {advice.summary.removesuffix('.')}")
    return int(not chosen)


def _opened(inputs: Inputs, path: str) -> Config:
    live = inputs.open(path)
    Advising.require(live.scheduler)
    if not inputs.nodes:
        raise click.UsageError("Advice needs to know the cluster's nodes. Name a file that lists them with --nodes.")
    if not live.source.whole:
        raise Failure(f"{path} holds only part of a config, so it cannot be replayed.")
    if (verdict := live.check()).accepted is False:
        raise Failure(live.refusal(verdict))
    return live


def _file(live: Config, option: Option) -> bytes:
    return live.source.rewrap(option.applied_to(live.document).data)


def _text(live: Config, option: Option) -> str:
    return live.scheduler.decode(_file(live, option))


def _print(advice: Advice, output: str | None, number: int) -> None:
    tell = partial(say, err=output == "-")
    if not advice.options:
        tell(advice.summary, bold=True)
    for place, option in enumerate(advice.options, 1):
        tell(f"Option {place}: {option.title}", bold=True)
        for line in (*(f"{edit}." for edit in option.edits), option.summary, *map(size_sentence, option.sizes)):
            tell(f"  {line}")
        for warning in option.warnings:
            tell(f"  Warning: {warning}", colour="yellow")
        tell()
    if advice.options and advice.nodes:
        tell(advice.nodes.summary)
    for note in advice.notes:
        tell(f"Note: {note}", colour="yellow")
    if advice.match:
        tell(match_sentence(advice.match))
    if advice.options and not output:
        tell(f"To write option {number} to a file, add -o FILE.")
