"""What is found after the load, and every way in which that can be at odds with what the clients were told."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from tests.benchmarks.load_configs import CLUSTERS

EXPECTED_REFUSALS = (409, 412)
ALARMING = re.compile(r"database (table )?is locked|deadlock|Traceback|\b(ERROR|CRITICAL)\b")


@dataclass
class Found:
    facts: set = field(default_factory=set)
    """Shaped like those that were acknowledged."""
    changes: dict = field(default_factory=dict)
    rollouts: list = field(default_factory=list)
    revisions: dict = field(default_factory=dict)
    """Each cluster's, oldest first."""
    files: dict = field(default_factory=dict)
    """What each cluster holds."""
    logs: dict = field(default_factory=dict)
    verification: tuple = (0, "")
    """The exit code and the words of `queueadmin audit verify`."""
    killed: dict = field(default_factory=dict)
    """When a server was killed, by its address."""


def listed(api, path, **filters):
    page = api.get(path, params={"page_size": 500, **filters}).raise_for_status().json()
    yield from page["results"]
    while page["next"]:
        page = api.get(page["next"]).raise_for_status().json()
        yield from page["results"]


def look(api, files):
    found = Found(changes={change["id"]: change for change in listed(api, "changes/")})
    for pk, change in found.changes.items():
        found.facts.add((change["state"], pk, change["checksum"]))
        for version in listed(api, f"changes/{pk}/versions/"):
            found.facts.add(("version", pk, version["number"], version["checksum"]))
            approvers = [each["reviewer"] for each in version["reviews"] if each["verdict"] == "approved"]
            found.facts |= {("approval", pk, version["number"], name) for name in approvers}
    for event in listed(api, "audit/", action="change.submitted"):
        found.facts.add(("submission", event["change"], event["details"]["version"]))
    for cluster, file in files.items():
        numbers = sorted(each["number"] for each in listed(api, f"clusters/{cluster}/revisions/"))
        found.revisions[cluster] = [api.get(f"clusters/{cluster}/revisions/{number}/").json() for number in numbers]
        found.rollouts += listed(api, f"clusters/{cluster}/rollouts/")
        found.files[cluster] = file.read_text()
    found.facts |= {("rollout", each["change"], each["id"]) for each in found.rollouts}
    return found


def problems(ledger, found):
    return [problem for check in (_answers, _writes, _endings, _history, _logs) for problem in check(ledger, found)]


def _answers(ledger, found):
    for answer in ledger.answers:
        cut_off = answer.status is None and answer.at >= found.killed.get(answer.server, float("inf"))
        refused = answer.status in EXPECTED_REFUSALS and not ALARMING.search(answer.problem)
        if answer.problem and not (cut_off or refused):
            yield f"{answer.route} answered {answer.status or 'nothing'}: {' '.join(answer.problem.split())[:200]}"


def _writes(ledger, found):
    for kind, change, *facts in ledger.acknowledged - found.facts:
        yield f"Lost: {kind} {facts} of change {change}"
    if not ledger.merges or not any(change["state"] == "live" for change in found.changes.values()):
        yield "No change was merged, or none went live, so the run shows nothing."


def _endings(ledger, found):
    """A simulated cluster refuses none of these edits, so any other ending is a fault."""
    for rollout in found.rollouts:
        if rollout["state"] != "live":
            state = rollout["state"] if rollout["finished"] else "stuck"
            yield f"Rollout {rollout['id']} is {state}. {rollout['outcome']}"
    shipped = [(each["change"], each["checksum"]) for history in found.revisions.values() for each in history]
    approved = {fact[1:3] for fact in found.facts if fact[0] == "approval"}
    for pk, change in found.changes.items():
        if change["state"] == "rolling_out":
            yield f"Change {pk} is stuck."
        if change["state"] == "live" and shipped.count((pk, change["checksum"])) != 1:
            yield f"Change {pk} is live, but not in exactly one revision."
        if change["state"] == "live" and (pk, change["version"]) not in approved:
            yield f"Change {pk} is live with no approval."


def _history(ledger, found):
    """Each revision differs from the one before by its change's one edit, of a number that its author had seen."""
    for cluster, revisions in found.revisions.items():
        if found.files[cluster] != revisions[-1]["content"]:
            yield f"{cluster} does not hold its last revision."
        for earlier, revision in pairwise(revisions):
            name, change = f"r{revision['number']} of {cluster}", found.changes.get(revision["change"])
            if change is None or change["state"] != "live":
                yield f"{name} comes from no live change."
                continue
            number = int(change["title"])
            edit = ledger.edits[number]
            before, after = (CLUSTERS[cluster].read(each["content"]) for each in (earlier, revision))
            if wrong := after.items() ^ (before | {edit.queue: number}).items():
                yield f"{name} is not the one before with its change's edit: {sorted(wrong)}"
            if before.get(edit.queue) != edit.replaces:
                yield f"{name} drops {before.get(edit.queue)} from {edit.queue}, which its author never saw."


def _logs(ledger, found):
    for name, text in found.logs.items():
        yield from (f"In {name}: {line[:300]}" for line in text.splitlines() if ALARMING.search(line))
    code, words = found.verification
    if code:
        yield f"The audit chain does not verify: {words}"
