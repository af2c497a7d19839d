"""People who edit, approve and roll out over HTTP, and a ledger of all that they were told."""

import itertools
import random
import re
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import httpx2

from tests.benchmarks.load_configs import CLUSTERS, FIRST_NUMBER, SHARED, cluster_of

SHARED_EDITS = 0.3
WHOLE_FILES = 0.3
MERGES_BEFORE_GIVING_UP = 5
PAUSE_SECONDS = 0.2

_numbers = itertools.count(2 * FIRST_NUMBER)


class Person(NamedTuple):
    name: str
    token: str
    session: str


class Answer(NamedTuple):
    server: str
    route: str
    status: int | None
    """None if no answer came."""
    at: float
    seconds: float
    problem: str


@dataclass
class Edit:
    queue: str
    replaces: int
    """The number that its author last saw there."""


@dataclass
class Ledger:
    answers: list = field(default_factory=list)
    edits: dict = field(default_factory=dict)
    """By their new number, which is also the change's title. They are entered before they are sent."""
    acknowledged: set = field(default_factory=set)
    """Each is a kind, a change, and what else identifies it."""
    merges: list = field(default_factory=list)
    """How many conflicts each had."""


class Setback(Exception):
    """The request was refused, or nobody knows what became of it."""


class Balancer:
    """Takes the servers in turn, and drops one that refuses connections while another is left."""

    def __init__(self, http, servers, ledger):
        self.http, self.servers, self.ledger, self.turn = http, list(servers), ledger, itertools.count()

    def send(self, method, path, headers, body=None):
        servers = self.servers
        server, began = servers[next(self.turn) % len(servers)], time.monotonic()
        try:
            response = self.http.request(method, server + path, headers=headers, json=body)
            status, problem = response.status_code, "" if response.is_success else response.text or "(empty)"
        except httpx2.TransportError as error:
            status, problem = None, repr(error)
            if isinstance(error, httpx2.ConnectError):
                self.servers = [each for each in servers if each != server] or servers
        route = re.sub(r"/\d+/", "/ID/", re.sub(r"clusters/\w+", "clusters/NAME", path))
        now = time.monotonic()
        self.ledger.answers.append(Answer(server, f"{method} {route}", status, now, now - began, problem))
        if problem:
            raise Setback
        return response


class Client:
    """Takes one change after another as far as it can, and has a colleague approve them."""

    def __init__(self, balancer, cluster, person, colleague):
        self.balancer, self.ledger, self.cluster = balancer, balancer.ledger, cluster
        self.person, self.colleague, self.format = person, colleague, CLUSTERS[cluster]
        self.dice = random.Random(person.name)
        self.id = self.seen = self.number = None
        self.merges = 0

    def step(self):
        """After a setback, it reads the change again and goes on from whatever state that is in."""
        try:
            self.seen = self._act(self.seen)
        except Setback:
            self.seen = None
            time.sleep(PAUSE_SECONDS)

    def _act(self, change):
        if self.id is None:
            return self._begin()
        if change is None:
            return self._call("GET", "")
        if change["state"] == "rolling_out":
            return time.sleep(PAUSE_SECONDS)
        if change["state"] not in ("draft", "in_review", "approved"):
            self._note(change["state"], change["checksum"])
            self.id = None
            return None
        if not change["diff"]:
            return self._edit(change)
        if change["stale"]:
            return self._merge(change) if self.merges < MERGES_BEFORE_GIVING_UP else self._call("POST", "withdraw/", {})
        return {"draft": self._submit, "in_review": self._approve, "approved": self._roll_out}[change["state"]](change)

    def _begin(self):
        place = f"clusters/{self.cluster}"
        live = self._api("GET", f"{place}/config/")
        queue = SHARED if self.dice.random() < SHARED_EDITS else self.person.name
        self.number, self.merges = next(_numbers), 0
        edit = self.ledger.edits[self.number] = Edit(queue, self.format.read(live["content"])[queue])
        title = str(self.number)
        if self.dice.random() < WHOLE_FILES:
            body = {"title": title, "content": live["content"].replace(str(edit.replaces), title)}
            change = self._api("PUT", f"{place}/config/", body, headers={"If-Match": live["checksum"]})
        else:
            change = self._api("POST", f"{place}/changes/", {"title": title, "base": live["revision"]})
        self.id = change["id"]
        return self._saved(change)

    def _edit(self, change):
        queue = self.ledger.edits[self.number].queue
        edit = {"op": "set", "queue": f"root.{queue}", "key": self.format.key, "value": str(self.number)}
        return self._saved(self._call("POST", "edits/", {"version": change["version"], "edits": [edit]}))

    def _merge(self, change):
        merge = self._call("GET", "merge/")
        for conflict in merge["conflicts"]:
            self.ledger.edits[self.number].replaces = int(conflict["rows"][0]["live"])
        decisions = {conflict["id"]: {"choice": "mine"} for conflict in merge["conflicts"]}
        self.merges += 1
        merged = self._call(
            "POST", "merge/", {"version": change["version"], "live": merge["live"], "decisions": decisions}
        )
        self.ledger.merges.append(len(decisions))
        return self._saved(merged)

    def _submit(self, change):
        return self._saved(self._call("POST", "submit/", {"version": change["version"]}))

    def _approve(self, change):
        if not self.merges:
            self.balancer.send(
                "GET", f"/changes/{self.id}/", {"Cookie": f"queueadmin_session={self.colleague.session}"}
            )
        shown = {"checksum": change["checksum"], "version": change["version"]}
        approved = self._call("POST", "approve/", shown, by=self.colleague)
        self._note("approval", change["version"], self.colleague.name)
        return approved

    def _roll_out(self, change):
        started = self._call("POST", "rollout/", {"version": change["version"]})
        self._note("rollout", started["rollout"]["id"])
        return started

    def _saved(self, change):
        self._note("version", change["version"], change["checksum"])
        if change["state"] != "draft":
            self._note("submission", change["version"])
        return change

    def _note(self, kind, *facts):
        self.ledger.acknowledged.add((kind, self.id, *facts))

    def _call(self, method, path, body=None, by=None):
        return self._api(method, f"changes/{self.id}/{path}", body, by=by)

    def _api(self, method, path, body=None, *, by=None, headers=()):
        headers = {"Authorization": f"Bearer {(by or self.person).token}", **dict(headers)}
        return self.balancer.send(method, f"/api/v1/{path}", headers, body).json()


def team(balancer, people):
    return [Client(balancer, cluster_of(place), person, people[place - 1]) for place, person in enumerate(people)]
