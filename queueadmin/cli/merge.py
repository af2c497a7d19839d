"""`queueadmin merge`"""

import json

import click

from queueadmin.cli.inputs import Inputs, file_command, read, reading
from queueadmin.cli.output import counted, print_json, say, write
from queueadmin.core.lines import merge_sequences, split
from queueadmin.core.merge import Choice, Conflict, merge
from queueadmin.core.scheduler import Source


@click.command()
@click.argument("base_path", metavar="BASE")
@click.argument("ours_path", metavar="OURS")
@click.argument("theirs_path", metavar="THEIRS")
@click.option("--replay", is_flag=True, help="Add up both sides' capacity moves where that settles them.")
@click.option("-o", "--output", metavar="FILE", help="Write the result here. On a conflict it is left alone.")
@file_command
def command(
    inputs: Inputs, base_path: str, ours_path: str, theirs_path: str, replay: bool, output: str | None, as_json: bool
) -> int:
    """Merge two edits of BASE by queue and setting, and print the result.

    On conflicts it lists them and exits 1. As a git merge driver: queueadmin merge %O %A %B -o %A
    """
    ours = inputs.open(ours_path)
    others = []
    for path in (base_path, theirs_path):
        with reading(path):
            others.append(inputs.parse_like(ours, path, read(path)))
    base, theirs = others
    merged = merge(ours.scheduler, base.document, ours.document, theirs.document, ours.environment, replay=replay)
    result = _wrapped(base.source, ours.source, theirs.source, merged.document.data) if merged.settled else None
    if result is not None and (output or not as_json):
        write(output or "-", result)
    if as_json:
        text = None if result is None else ours.scheduler.decode(result)
        print_json(
            {
                "merged": text,
                "conflicts": merged.conflicts_json(),
                "findings": [each.as_json() for each in merged.errors],
            }
        )
    elif result is None:
        for conflict in merged.undecided:
            _print(conflict)
        say(f"{counted(len(merged.undecided) or len(merged.errors), 'conflict')}. Nothing was written.", err=True)
    return int(result is None)


def _wrapped(base: Source, ours: Source, theirs: Source, config: bytes) -> bytes:
    """With the same config in all three files, what still differs is the wrapping, which merges by lines."""
    files = [source.rewrap(config) for source in (base, ours, theirs)]
    lines, clean = merge_sequences(*(split(file.decode("latin-1")) for file in files))
    if not clean:
        raise click.ClickException("The queues merge, but the text around them conflicts. Nothing was written.")
    return "".join(lines).encode("latin-1")


def _print(conflict: Conflict) -> None:
    say(f"{conflict.title}. {conflict.explanation}", colour="red", err=True)
    for row in conflict.rows:
        base, ours, theirs = (json.dumps(value, ensure_ascii=False) for value in (row.base, row.ours, row.theirs))
        say(f"    {row.address.queue} {row.address.key}: base {base}, ours {ours}, theirs {theirs}", err=True)
    if Choice.BOTH in conflict.choices:
        say("    --replay makes both moves.", err=True)
