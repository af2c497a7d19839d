"""Every page and route, by every method, as every kind of person. routes.txt says who may, and must list them all."""

import io
import re
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from http.cookies import SimpleCookie
from pathlib import Path

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from queueadmin.accounts.models import User
from queueadmin.accounts.tokens import create_token
from queueadmin.audit.models import Act, Event
from queueadmin.changes.actions.freeze import set_freeze
from queueadmin.clusters.actions.set_roles import set_roles
from queueadmin.clusters.actions.upload import upload_cluster
from queueadmin.core.operations import Remove
from queueadmin.demo.seed import FILES
from queueadmin.requests.actions.ask import Wish, ask
from tests.shortcuts import CONFIG, in_hours, move, put

METHODS = ("get", "post", "put", "patch", "delete")
PASSWORD = "the present password"
PAGE_FIELDS = {
    **dict.fromkeys(("version", "revision", "number", "approvals", "destructive_approvals"), 1),
    **dict.fromkeys(("email", "previous", "starts", "emergency_users", "emergency_groups"), ""),
    **{f"{rows}-{count}_FORMS": 0 for rows in ("owner", "window") for count in ("TOTAL", "INITIAL")},
    "verdict": "ask",
    "time_zone": "UTC",
    "waiting_minutes": 60,
    "kill": "*",
    "result": "x",
}
PEOPLE = [
    "nobody",
    "outsider",
    "viewer",
    "auditor",
    "owner",
    "editor",
    "approver",
    "operator",
    "cluster-admin",
    "admin",
]
ADMINS = {"cluster-admin", "admin"}
READERS = {"viewer", "owner", "editor", "approver", "operator", "auditor", *ADMINS}
WHO = {
    "public": set(PEOPLE),
    "user": {"outsider", *READERS},  # The outsider is the admin of another cluster.
    "viewer": READERS,
    "member": READERS - {"auditor"},
    "requester": {"viewer"},
    "commenter": READERS - {"viewer", "auditor"},
    "uploader": {"editor", "outsider", *ADMINS},
    "editor": {"editor", *ADMINS},
    "reviewer": {"approver", "owner", *ADMINS},
    "approver": {"approver", *ADMINS},
    "operator": {"operator", *ADMINS},
    "owner": {"owner"},
    "admin": ADMINS,
    "auditor": {"auditor", "admin"},
    "server": {"admin"},
    "token-owner": {"viewer", "admin"},
    "scraper": set(),
}
TABLE = {
    route.strip("."): dict(rule.split("=") for rule in rules)
    for route, *rules in map(
        str.split, re.findall(r"(?m)^[^#\n].*", Path(__file__).with_name("routes.txt").read_text())
    )
}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        elif prefix + str(pattern.pattern) != "api/v1/":
            yield re.sub(r"<\w+:", "<", prefix + str(pattern.pattern))


@dataclass
class Site:
    """Something for each route to name, and a request that is well formed for any of them."""

    people: dict
    ids: dict
    parts: dict
    fields: dict

    def __post_init__(self):
        """One client, since each new one loads the middleware. The sessions are made before any request is undone."""
        self.client, self.sessions = Client(), {"nobody": SimpleCookie()}
        for name, user in self.people.items():
            self.client.cookies = self.sessions[name] = SimpleCookie()
            self.client.force_login(user)

    def named(self, route):
        parts = {"pk": self.ids.get(route.removeprefix("api/v1/").split("/")[0]), **self.parts}
        if "freezes/" in route:
            parts["number"] = self.ids.get("freezes")
        if re.search("weights/|routing/|route/", route):
            parts["name"] = "prod-router"
        if "reports/<" in route:
            parts["name"] = "prod-kubernetes"
        return parts

    def address(self, route):
        parts = self.named(route)
        return "/" + re.sub(r"<(\w+)>", lambda part: str(parts.get(part[1], 1)), route)

    def send(self, name, method, route, *, empty=False):
        client, url = self.client, self.address(route)
        client.cookies = deepcopy(self.sessions[name])
        fields = {} if empty else self.fields
        if method == "get":
            query = {"queue": "root.ml", "user": "user1", "date": in_hours(0)[:10], "format": "csv"}
            return client.get(url, {} if empty else query)
        if url.startswith("/api/"):
            body = {"carry_over": True} if "policy/" in route else fields | ({"confirm": ["x"]} if fields else {})
            body = {"rules": []} if route.endswith("/house-rules/") and fields else body
            body = {"comment": "x"} if route.endswith("/adjust/") and fields else body
            if route.endswith("/standing/") and fields:
                body |= {"periods": [{"days": ["sat"]}], "last_day": in_hours(240)[:10]}
                body["edits"] = [{"op": "transfer", "queue": "root.analytics", "to": "root.ml", "amount": "5%"}]
            headers = {"If-Match": self.fields["checksum"]}
            return getattr(client, method)(url, body, content_type="application/json", headers=headers)
        form = {key: value for key, value in fields.items() if key not in ("edits", "all")}
        return getattr(client, method)(url, form | PAGE_FIELDS | {"file": io.BytesIO(CONFIG)} if form else {})


@pytest.fixture
def site(prod, people):
    admin = people["admin"]
    people |= {name: User.objects.create(username=name) for name in ("owner", "cluster-admin")}
    for user in people.values():
        user.set_password(PASSWORD)
        user.save()
    files = {"prod-router": "federation-weights.xml", "prod-kubernetes": "queues.yaml"}
    others = [upload_cluster(name, (FILES / file).read_bytes(), by=admin) for name, file in files.items()]
    staging = upload_cluster("prod-staging", CONFIG, by=admin)
    for cluster in (prod.cluster, staging, *others):
        held = {name: name for name in ("editor", "approver", "operator", "viewer")}
        for name, role in {**held, "owner": "viewer", "cluster-admin": "admin"}.items():
            set_roles(cluster.pk, name, [role], by=None)
    set_roles(upload_cluster("elsewhere", CONFIG, by=admin).pk, "outsider", ["admin"], by=None)
    prod.edit_outside(put("root.ml", "user-limit-factor", "3"))
    cluster = prod.poll()
    rollout = prod.roll_out(Remove(queue="root.legacy"), by="editor2")
    rollout.contradiction = {"message": "A case", "scheduler": "yarn:3.4.2", "action": "refresh"}
    rollout.contradiction |= {"reported_version": None, "refusal": None, "site": None, "configs": [], "nodes": []}
    rollout.save()
    prod.set_policy(owners=[{"queue": "root.analytics", "users": ["owner"]}])
    change = prod.submitted(move(25, "ml", "analytics"), by="editor2")
    token = create_token(people["viewer"], by=None, name="test")[0].pk
    freeze = set_freeze(cluster.pk, by=admin, starts=in_hours(50), ends=in_hours(60), reason="Year end")
    ids = {"changes": change.pk, "rollouts": rollout.pk, "account": token, "tokens": token, "freezes": freeze.pk}
    wish = Wish("capacity", "root.ml", "Training", amount="20 GB")
    ids["requests"] = ask(cluster.pk, wish, by=people["viewer"]).pk
    parts = {"name": "prod", "username": "editor2", "slug": "templates", "step": rollout.steps.first().pk}
    parts |= {
        "drift": cluster.drifts.get().pk,
        "stray": cluster.strays.create(host="rm2", config=cluster.live.config).pk,
    }
    words = (
        "name",
        "username",
        "title",
        "reason",
        "comment",
        "text",
        "fingerprint",
        "seen",
        "group",
        "channel",
        "to",
        "confirm",
    )
    fields = dict.fromkeys(words, "x") | dict.fromkeys(("at", "until", "ends"), in_hours(1))
    fields |= {"checksum": change.version.checksum, "content": CONFIG.decode(), "cluster": staging.name, "live": 1}
    fields |= {"op": "set", "queue": "root.ml", "key": "priority", "value": "1", "restart": True, "all": True}
    fields |= {
        "edits": [{"op": "stop", "queue": "root.ml"}],
        "roles": ["viewer"],
        "topics": [],
        "per_hour": {},
        "days": 1,
    }
    return Site(people, ids, parts, fields | {"old": PASSWORD, "new": "the next password"})


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def recorded_actions():
    return Event.objects.exclude(action__in=[Act.REFUSED, Act.SIGNED_IN]).count()


def test_the_table_lists_every_route():
    assert set(routes()) == set(TABLE)


def wrong_answers(site, choose_people):
    before = recorded_actions()
    for route, rules in TABLE.items():
        for method, who in rules.items():
            for name in choose_people(WHO[who]):
                with undone():
                    answer = site.send(name, method, route)
                    status, turned_away = answer.status_code, _turned_away(answer, name, route)
                    if name in WHO[who]:
                        served = status < 500 and status not in (401, 403, 404, 405)
                        right = served and (who == "public" or not turned_away)
                    else:
                        right = turned_away and recorded_actions() == before
                    if not right or (name not in READERS and re.search(rb"prod(?!uc|-eu)", answer.getvalue())):
                        yield name, method, route, status


def test_each_route_refuses_the_highest_role_that_may_not_use_it(site):
    assert list(wrong_answers(site, lambda allowed: [name for name in PEOPLE if name not in allowed][-1:])) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", PEOPLE)
def test_each_route_serves_those_whom_the_table_names_and_nobody_else(site, name):
    assert list(wrong_answers(site, lambda _: [name])) == []


def _turned_away(answer, name, route):
    """What belongs to a cluster on which one has no role is absent, not forbidden."""
    status = answer.status_code
    if name == "nobody" or route == "metrics":
        return status == 401 or (status == 302 and answer.url.startswith("/sign-in/"))
    if re.search(r"(users|tokens)/<", route):
        return status in (403, 404)
    return status == (404 if name == "outsider" and "<" in route else 403)


@pytest.mark.slow
def test_other_methods_are_not_served_and_no_empty_request_breaks_anything(site):
    wrong = []
    for route, rules in TABLE.items():
        for method in METHODS:
            with undone():
                status = site.send("admin", method, route, empty=True).status_code
            if status >= 500 or (status == 405) == (method in rules):
                wrong.append((method, route, status))
    assert wrong == [], wrong


def test_a_session_cannot_post_without_its_csrf_token(prod, people):
    client = Client(enforce_csrf_checks=True)
    client.force_login(people["admin"])
    for url in ("/api/v1/clusters/prod/refresh/", "/clusters/prod/reload/"):
        assert client.post(url).status_code == 403
