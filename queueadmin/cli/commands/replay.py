"""`queueadmin replay`"""

import click
import msgspec

from queueadmin.cli.inputs import Config, Inputs, file_command, print_assumed_version
from queueadmin.cli.output import Failure, no_answer, print_findings, print_json, say
from queueadmin.cli.recording_file import named_queue, open_recording, recording_option
from queueadmin.cli.rules_file import RulesFile, rules_option
from queueadmin.core import garbage_collection, units
from queueadmin.core.document import QueueId
from queueadmin.core.findings import Severity, of_severity
from queueadmin.core.parts.replaying import Replaying
from queueadmin.core.wording import counted
from queueadmin.core.workloads.replay import wording
from queueadmin.core.workloads.replay.jobs import ConfigFrom
from queueadmin.core.workloads.replay.predict import predict
from queueadmin.core.workloads.replay.prediction import (
    LoadChange,
    NodeChange,
    Prediction,
    QueuePrediction,
    UserLoss,
    WhatIf,
)


def _load(_context: click.Context, _option: click.Parameter, value: str | None) -> LoadChange | None:
    if value is None:
        return None
    queue, _, factor = value.rpartition("=")
    try:
        if queue.strip():
            return LoadChange(queue.strip(), float(factor))
    except ValueError:
        pass
    raise click.BadParameter(f"“{value}” is not QUEUE=FACTOR, such as root.etl=1.5.")


@click.command()
@click.argument("live_path", metavar="LIVE")
@click.argument("proposed_path", metavar="PROPOSED")
@recording_option
@click.option("--add-nodes", type=click.IntRange(1), metavar="N", help="What if there were N more nodes.")
@click.option("--remove-nodes", type=click.IntRange(1), metavar="N", help="What if there were N fewer nodes.")
@click.option("--node-label", default="", metavar="LABEL", help="The label of the nodes to add or remove.")
@click.option("--scale-load", metavar="QUEUE=FACTOR", callback=_load, help="What if a queue had FACTOR times its jobs.")
@click.option("--partition", default="", help="YuniKorn's partition, if several have the queue to scale.")
@rules_option
@file_command
def command(
    inputs: Inputs,
    live_path: str,
    proposed_path: str,
    recording_path: str,
    add_nodes: int | None,
    remove_nodes: int | None,
    node_label: str,
    scale_load: LoadChange | None,
    partition: str,
    rules_path: str | None,
    as_json: bool,
) -> int:
    """Predict what PROPOSED would have done to the jobs that were recorded under LIVE.

    It needs --nodes. Exits 1 if a file would not load or a house rule blocks the change, and 2 if no queue can be
    given a figure.
    """
    if add_nodes and remove_nodes:
        raise click.UsageError("Give either --add-nodes or --remove-nodes.")
    if node_label and not (add_nodes or remove_nodes):
        raise click.UsageError("--node-label needs --add-nodes or --remove-nodes.")
    if partition and not scale_load:
        raise click.UsageError("--partition needs --scale-load.")
    if rules_path and (add_nodes or remove_nodes or scale_load):
        raise click.UsageError("House rules judge a change on the nodes and jobs as they were. Leave out the what-if.")
    rules, live = RulesFile(rules_path), inputs.open(live_path)
    proposed = inputs.open(proposed_path, like=live)
    Replaying.require(live.scheduler)
    if not inputs.nodes:
        raise click.UsageError("A replay needs to know the cluster's nodes. Name a file that lists them with --nodes.")
    if not all(map(_loads, (live, proposed))):
        return 1
    more_nodes = (add_nodes or 0) - (remove_nodes or 0)
    with garbage_collection.paused():
        recording = open_recording(recording_path, live)
        if scale_load:
            scaled = named_queue(scale_load.queue, partition, live, recording)
            scale_load = LoadChange(scaled.path, scale_load.factor, scaled.partition)
        prediction = predict(
            live.scheduler,
            recording,
            ran=[ConfigFrom(recording.period.start, live.document)],
            live=live.document,
            proposed=proposed.document,
            environment=live.environment,
            what_if=WhatIf(NodeChange(more_nodes, node_label) if more_nodes else None, scale_load),
        )
    findings = rules.findings(proposed, live, prediction)
    if as_json:
        queues = {_name(each): _json(each) for each in prediction.queues}
        own = {"queues": queues, "findings": [each.as_json() for each in findings]}
        print_json(msgspec.to_builtins(prediction) | own | live.scheduler_json())
    else:
        if not prediction.withheld:
            _print(prediction)
        print_findings(proposed.path, findings)
    print_assumed_version([live])
    if of_severity(findings, Severity.ERROR):
        return 1
    if prediction.withheld:
        return no_answer(f"no queue has a figure. {prediction.withheld.removesuffix('.')}")
    return 0


def _loads(config: Config) -> bool:
    if not config.source.whole:
        raise Failure(f"{config.path} holds only part of a config, so it cannot be replayed.")
    if (verdict := config.check()).accepted is False:
        say(config.refusal(verdict), colour="red", err=True)
    return verdict.accepted is not False


def _json(queue: QueuePrediction) -> dict[str, object]:
    """A queue without figures has the same keys, so that a script need not tell it apart."""
    found = msgspec.to_builtins(queue)
    return {**found, **{side: dict.fromkeys(found["recorded"]) for side in ("before", "predicted") if not found[side]}}


def _name(queue: QueuePrediction) -> str:
    return str(QueueId(queue.partition, queue.queue))


def _print(prediction: Prediction) -> None:
    say(prediction.summary, bold=True)
    say()
    rows = [("Queue", "Jobs", "Mean wait to start", "Mean time to finish", "Preempted"), *map(_row, prediction.queues)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths)).rstrip())
    notes = [f"{_name(queue)}: {note}" for queue in prediction.queues for note in _notes(queue)]
    _print_list("Notes", notes)
    _print_list("Users who lose most", list(map(_loss, prediction.losers)))
    if prediction.match:
        say()
        say(wording.match_sentence(prediction.match))
    _print_list("What the replay cannot know", prediction.cannot_know)


def _loss(loss: UserLoss) -> str:
    jobs = counted(loss.jobs, "job")
    if loss.stopped:
        return f"{loss.user}: {loss.stopped:,} of {jobs} would not have finished"
    return f"{loss.user}: {wording.instead_of(loss.predicted_seconds, loss.before_seconds)}, over {jobs}"


def _row(queue: QueuePrediction) -> tuple[str, ...]:
    old, new = queue.recorded, queue.predicted
    waits = _change(old.mean_wait_seconds, new.mean_wait_seconds if new else None)
    totals = _change(old.mean_total_seconds, new.mean_total_seconds if new else None)
    return _name(queue), f"{old.jobs:,}", waits, totals, f"{old.preempted:,} -> {f'{new.preempted:,}' if new else '?'}"


def _change(old: float | None, new: float | None) -> str:
    return " -> ".join("?" if each is None else units.duration(each) for each in (old, new))


def _notes(queue: QueuePrediction) -> list[str]:
    rejected, unfinished = wording.newly(queue)
    notes = [queue.withheld, *(f"{counted(each.jobs, 'job')} would have run in {each.queue}." for each in queue.moved)]
    notes.append(f"{counted(rejected, 'job')} would have been rejected." if rejected else "")
    notes.append(f"{counted(unfinished, 'job')} would never have finished." if unfinished else "")
    return list(filter(None, notes))


def _print_list(title: str, lines: list[str]) -> None:
    if lines:
        say()
        say(f"{title}:", bold=True)
        for line in lines:
            say(f"  {line}")
