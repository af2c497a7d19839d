"""A request with a missing or malformed field gets a 400 that names the field, and changes nothing."""

from urllib.parse import urljoin, urlsplit

import pytest
from django.urls import resolve

from queueadmin.accounts.models import User
from queueadmin.changes.models import Change
from queueadmin.core.document import Address
from tests.api.test_every_route import site, undone
from tests.shortcuts import fresh, in_hours, put
from tests.web.markup import parse
from tests.web.test_forms_by_role import pages, requests_of

__all__ = ["pages", "site"]

EDIT = "/clusters/prod/edit/"
ACL = {"op": "set", "queue": "root.ml", "key": "acl_submit_applications"}
FLAGS = {"add", "done", "enabled", "new", "only", "restart"}
"""Any text in one of these means yes."""


@pytest.fixture
def post(client, people):
    client.force_login(people["admin"])
    return lambda url, **fields: client.post(url, fields, HTTP_HX_REQUEST="true")


def distinct_forms(client, pages):
    found = {}
    for url in pages:
        answer = client.get(url)
        if answer.status_code == 200 and answer["Content-Type"].startswith("text/html"):
            for address, fields, _ in requests_of(parse(answer)):
                address = urljoin(url, address)
                route = resolve(urlsplit(address).path).url_name
                found.setdefault((route, fields.get("op"), frozenset(fields)), (address, fields))
    return [form for (route, *_), form in found.items() if route != "sign-out"]


@pytest.mark.slow
def test_a_nul_in_any_field_of_any_page_is_refused_and_a_missing_field_breaks_nothing(site, pages):
    client, wrong = site.client, []
    client.cookies = site.sessions["admin"]
    forms = distinct_forms(client, pages)
    for address, fields in forms:
        for name in fields:
            with undone():
                if name not in FLAGS and client.post(address, fields | {name: "a\0b"}).status_code != 400:
                    wrong.append((address, "NUL", name))
                if client.post(address, fields | {name: []}).status_code >= 500:
                    wrong.append((address, "missing", name))
    assert len(forms) > 30
    assert wrong == []


@pytest.mark.parametrize(
    ("route", "fields", "named"),
    [
        ("review", {"checksum": "x", "verdict": "approve", "version": "1x"}, "Version:"),
        ("review", {"checksum": "x", "verdict": "aprove"}, "Decision:"),
        ("rollout", {"version": []}, "Version:"),
        ("rollout", {"at": " "}, "Roll out at:"),
        ("rollout", {"at": "2031-02-30T10:00"}, "Roll out at:"),
        ("end", {}, "Expiry time:"),
        ("break-glass", {"reason": "x" * 10_001}, "Reason:"),
    ],
)
def test_a_change_stays_as_it_was(prod, post, route, fields, named):
    change = prod.approved(put("root.ml", "priority", "1"))
    answer = post(f"/changes/{change.pk}/{route}/", **{"version": change.version.number, **fields})
    assert (answer.status_code, answer.text.startswith(named)) == (400, True)
    assert (fresh(change).state, fresh(change).version) == ("approved", change.version)


def test_a_review_is_not_saved_if_the_comment_beside_it_cannot_be(prod, post):
    change = prod.submitted(put("root.ml", "priority", "1"))
    review = {"verdict": "approve", "checksum": change.version.checksum, "version": change.version.number}
    assert post(f"/changes/{change.pk}/review/", **review, text="x" * 10_001).status_code == 400
    assert fresh(change).state == "in_review"


def test_an_empty_expiry_time_makes_a_change_permanent(prod, post):
    change, ends = prod.draft(put("root.ml", "priority", "1"), by="admin"), []
    for until in (in_hours(5), ""):
        post(f"/changes/{change.pk}/end/", version=fresh(change).version.number, until=until)
        ends.append(fresh(change).version.until is not None)
    assert ends == [True, False]


@pytest.mark.parametrize(
    ("url", "fields", "named"),
    [
        (EDIT, ACL, "Value:"),
        (EDIT, {**ACL, "widget": "acl", "users": "ann"}, "Groups:"),
        (EDIT, {**ACL, "value": "ann", "change": "1x"}, "Change:"),
        (EDIT, {**ACL, "value": "ann", "base": "-1"}, "Base:"),
        (EDIT, {**ACL, "op": "explode"}, "Operation:"),
        (EDIT, {"op": "add", "queue": "root", "name": "a", "setting:maximum-capacity": "\0"}, "Maximum capacity:"),
        (f"{EDIT}text/", {}, "Config text:"),
        (f"{EDIT}file/", {}, "File:"),
    ],
)
def test_the_editor_opens_no_draft(prod, post, url, fields, named):
    answer = post(url, **fields)
    assert (answer.status_code, answer.text.startswith(named)) == (400, True), answer.text
    assert not Change.objects.exists()


@pytest.mark.parametrize("acl", [" ", " ops", "ann "])
def test_the_spaces_of_an_acl_are_kept(prod, post, acl):
    post(EDIT, **ACL, value=acl)
    document = prod.cluster.document(Change.objects.get().version.checksum)
    assert document.value(Address("", "root.ml", ACL["key"])) == acl


def test_the_spaces_of_a_password_are_kept(post):
    post("/users/", username="ann", email="", password=" a long password ", active="on", new="true")
    assert User.objects.get(username="ann").check_password(" a long password ")


@pytest.mark.parametrize(
    ("address", "status", "named"),
    [
        ("history/?on=2026-02-30&touching=root.ml", 400, "Date:"),
        ("history/?show=nothing", 400, "Show:"),
        ("compare/?from=one&to=1", 400, "From revision:"),
        ("hidden/?first=0", 200, "From:"),
        ("history/?page=last&change=mine", 200, "r1"),
    ],
)
def test_a_mistake_in_an_address(prod, client, post, address, status, named):
    answer = client.get(f"/clusters/prod/{address}")
    assert (answer.status_code, named in answer.text) == (status, True)
