"""`queueadmin propose`"""

import difflib
import itertools
import re
from typing import Any

import click
import msgspec

from queueadmin.cli.base_file import BaseRevision, base_file_path, read_base_file, write_with_base_file
from queueadmin.cli.client import Client, NoResponse, client_command
from queueadmin.cli.inputs import Inputs, read, reading
from queueadmin.cli.output import Failure, counted, print_conflict, print_findings, print_json, say
from queueadmin.core.document import checksum
from queueadmin.core.findings import Finding, FindingJson
from queueadmin.core.lines import split
from queueadmin.core.merge.conflicts import ConflictRowJson
from queueadmin.core.scheduler import Scheduler, Source
from queueadmin.core.unwrapping import as_it_is
from queueadmin.schedulers import scheduler_for

OPENED, STALE, REFUSED = 202, 412, 422


class Conflict(msgspec.Struct):
    message: str
    rows: list[ConflictRowJson]


class ProposalResponse(msgspec.Struct):
    """The parts that are printed of any of the three answers."""

    detail: str = ""
    id: int = 0
    findings: list[FindingJson] = []
    checksum: str = ""
    revision: int = 0
    merged: str | None = None
    replayed: str | None = None
    followed: list[str] = []
    conflicts: list[Conflict] = []


class ListedChange(msgspec.Struct):
    id: int
    title: str
    author: str
    checksum: str
    restart: bool
    stale: bool
    until: str | None = None
    repeats: object = None


class Page(msgspec.Struct):
    next: str | None
    results: list[ListedChange]


@click.command()
@click.argument("cluster")
@click.argument("path", metavar="FILE")
@click.option("--title", "-m", required=True, help="The change's title.")
@click.option("--reason", default="", help="A reason or ticket, for the reviewers and the audit trail.")
@click.option("--base", metavar="CHECKSUM|FILE", help="The config that you edited. The default is in FILE.base.")
@click.option("--restart", is_flag=True, help="Load the change with a restart, even if a refresh is enough.")
@click.option("--merge", is_flag=True, help="If the live config has changed, merge it into FILE.")
@click.option("--replay", is_flag=True, help="With --merge: apply both sides' capacity changes, if they conflict.")
@client_command
def command(
    client: Client,
    cluster: str,
    path: str,
    base: str | None,
    merge: bool,
    replay: bool,
    as_json: bool,
    **proposal: str | bool,
) -> int:
    """Propose FILE as the new config of CLUSTER. This opens a change for review, and prints its number.

    Exits 1, and opens no change, if the scheduler would reject FILE or the live config has changed since the pull.
    If a change with the same config is already under review, its number is printed.
    """
    info = client.cluster(cluster)
    scheduler = scheduler_for(info.kind, info.version)
    with reading(path):
        data = read(path)
        # Parsing names a wrong encoding, which sending the file as text would hide. The server judges templates.
        source = Inputs(info.kind, info.version, None, None, allow_template=True).parse(path, data).source
    text = scheduler.decode(data)
    based_on = _based_on(scheduler, cluster, path, base)
    if based_on == info.checksum and (
        duplicate := _find_duplicate(client, cluster, source.config, bool(proposal["restart"]))
    ):
        _print_duplicate(client, duplicate, as_json)
        return 0
    headers = {"If-Match": f'"{based_on}"'}
    try:
        body = {"content": text, **proposal}
        response = client.ask("PUT", f"clusters/{cluster}/config/", json=body, headers=headers, allow=(STALE, REFUSED))
    except NoResponse as error:
        raise Failure(f"{error.message} The change may have been opened. Check before you propose again.") from None
    answer, status = client.read(response, ProposalResponse), response.status_code
    settled = answer.replayed if replay and answer.merged is None else answer.merged
    merged = None if settled is None else source.rewrap(scheduler.encode(settled))
    rewritten = merge and merged is not None and path != "-"
    if rewritten and merged is not None:
        write_with_base_file(path, merged, BaseRevision(cluster, answer.revision, answer.checksum))
    if as_json:
        outcome = {OPENED: "opened", STALE: "stale", REFUSED: "refused"}.get(status)
        print_json({**response.json(), "outcome": outcome, "rewritten": rewritten})
    elif status == STALE:
        _print_stale(answer, path, text, None if merged is None else scheduler.decode(merged), rewritten)
    else:
        _print_result(answer, path, source, client.url)
    return int(status != OPENED)


def _based_on(scheduler: Scheduler[Any], cluster: str, path: str, base: str | None) -> str:
    """Never the live checksum by default: that would put an old edit over newer work."""
    if base and re.fullmatch("[0-9a-fA-F]{64}", base):
        return base.lower()
    if base:
        with reading(base):
            return checksum(as_it_is(scheduler, read(base)).config)
    origin = None if path == "-" else read_base_file(path)
    if origin is None:
        raise Failure(f"The base revision of {path} is unknown. Use `queueadmin pull`, or --base.")
    if origin.cluster != cluster:
        raise Failure(
            f"{base_file_path(path)} says that it was pulled from {origin.cluster}, not {cluster}. See --base."
        )
    return origin.checksum


def _find_duplicate(client: Client, cluster: str, config: bytes, restart: bool) -> ListedChange | None:
    """A change under review that would do just the same."""
    wanted, query = (checksum(config), restart, None, False), {"cluster": cluster, "state": ["in_review", "approved"]}
    for number in itertools.count(1):
        page = client.read(client.ask("GET", "changes/", params={**query, "page": number}), Page)
        once = (each for each in page.results if not each.repeats)
        duplicate = next(
            (each for each in once if (each.checksum, each.restart, each.until, each.stale) == wanted), None
        )
        if duplicate or not page.next:
            break
    return duplicate


def _print_duplicate(client: Client, duplicate: ListedChange, as_json: bool) -> None:
    if as_json:
        print_json({**client.ask("GET", f"changes/{duplicate.id}/").json(), "outcome": "exists", "rewritten": False})
        return
    say(
        f"{duplicate.author} has proposed this already, as “{duplicate.title}”: {client.url}/changes/{duplicate.id}/",
        err=True,
    )
    say("No second change was opened. To start again, withdraw the first change.", err=True)
    say(str(duplicate.id))


def _print_result(answer: ProposalResponse, path: str, source: Source, url: str) -> None:
    findings = [
        Finding(each["severity"], each["code"], each["message"], line=each["line"] and source.line(each["line"]))
        for each in answer.findings
    ]
    print_findings(path, findings, err=True)
    if answer.id:
        say(f"Opened for review: {url}/changes/{answer.id}/", err=True)
        say(str(answer.id))
    else:
        say(f"{answer.detail} Nothing was proposed.", err=True)


def _print_stale(answer: ProposalResponse, path: str, text: str, merged: str | None, rewritten: bool) -> None:
    say(f"{answer.detail} Nothing was proposed.", err=True)
    if merged is not None:
        for sentence in answer.followed:
            say(sentence, err=True)
        for line in difflib.unified_diff(split(text), split(merged), path, f"{path} merged with live"):
            say(line.rstrip("\r\n").expandtabs(), colour={"+": "green", "-": "red"}.get(line[0]), err=True)
        advice = f"{path} now contains the merge. Read it, then propose again."
        say(advice if rewritten else "The edits merge as shown. --merge writes the result to the file.", err=True)
        return
    for conflict in answer.conflicts:
        print_conflict(conflict.message, conflict.rows, "yours", "live")
    count = f"{counted(len(answer.conflicts), 'conflict')}. " if answer.conflicts else ""
    advice = "--merge --replay applies both changes." if answer.replayed else "Pull to another file, and edit that."
    say(f"{count}{advice}", err=True)
