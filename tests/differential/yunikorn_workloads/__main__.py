"""Runs generated workloads on YuniKorn's real core, and scores the commands on them."""

import sys

import click

from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from tests.differential.yunikorn_workloads import case_file, score


def advise(cases, form):
    return score.advice(cases, lambda case: score.ask(case, form, "advise", "--queue", case["target"])["config"])


MEASURES = {"replay": score.replay, "explain": score.explain, "advise": advise}


@click.group(help=__doc__)
def main():
    pass


@main.command(help="Write cases to FILE, with what the real core does. Each takes a second or two.")
@click.argument("file", type=click.Path(dir_okay=False))
@click.option("--version", type=click.Choice(YuniKorn.versions), default=YuniKorn.versions[-1], show_default=True)
@click.option("--cases", type=click.IntRange(1), default=48, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--messy", is_flag=True)
def make(file, version, cases, seed, messy):
    case_file.write(file, (case_file.judged(version, each, messy=messy) for each in range(seed, seed + cases)))


@main.command("score", help="Print the misses and the figures of a command. Exit 0 if they reach the marks.")
@click.argument("command", type=click.Choice(list(MEASURES)))
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False))
@click.option("--form", type=click.Choice(score.FORMS), default=score.FORMS[0], show_default=True)
def score_files(command, files, form):
    found = MEASURES[command]([case for file in files for case in case_file.read(file)], form)
    click.echo(found)
    sys.exit(not found.passes)


if __name__ == "__main__":
    main()
