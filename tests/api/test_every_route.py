"""Walks the URL table itself, so a new page or route cannot be left out."""

import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from queueadmin.audit.models import Act, Event
from queueadmin.core.operations import Remove
from tests.flows import move

PUBLIC = {"sign-in/", "healthz"}
METHODS = ("get", "post", "put", "patch", "delete")


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        elif prefix + str(pattern.pattern) != "api/v1/":
            yield prefix + str(pattern.pattern)


@pytest.fixture
def address(world):
    rollout = world.ship(Remove(queue="root.legacy"))
    change = world.submitted(move(25, "ml", "analytics"))
    values = {"name": "prod", "username": "viewer", "slug": "templates", "step": rollout.steps.first().pk}

    def address(route):
        pk = rollout.pk if "rollouts/" in route else change.pk
        return "/" + re.sub(r"<\w+:(\w+)>", lambda part: str({"pk": pk, **values}.get(part[1], 1)), route)

    return address


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def send(client, method, url):
    json = {"content_type": "application/json"} if url.startswith("/api/") and method != "get" else {}
    return getattr(client, method)(url, **json)


def test_everything_but_sign_in_and_health_needs_a_login(address, client):
    for route in set(routes()) - PUBLIC:
        for method in METHODS:
            answer = send(client, method, address(route))
            assert answer.status_code == 401 or answer.url.startswith("/sign-in/"), (method, route)
    assert [client.get(f"/{route}").status_code for route in PUBLIC] == [200, 200]


def test_someone_with_no_role_finds_nothing_of_a_cluster(address, people):
    client = signed_in(people["outsider"])
    for route in set(routes()) - {"sign-out/"}:
        for method in METHODS:
            answer = send(client, method, address(route))
            if "<" in route:
                assert answer.status_code in (404, 405), (method, route)
            else:
                assert b"/prod/" not in answer.content, (method, route)
                assert b'"prod"' not in answer.content, (method, route)


@pytest.mark.parametrize("name", ["viewer", "auditor"])
def test_a_reader_can_open_everything_and_change_nothing(address, people, name):
    client = signed_in(people[name])
    before = Event.objects.exclude(action=Act.REFUSED).count()
    for route in set(routes()) - {"sign-out/"}:
        for method in METHODS:
            status = send(client, method, address(route)).status_code
            assert status < 500, (method, route)
            assert status != 403 or method != "get" or route == "users/", route
    assert Event.objects.exclude(action=Act.REFUSED).count() == before


def test_no_empty_request_breaks_anything_even_for_an_admin(address, people):
    client = signed_in(people["admin"])
    for route in sorted(set(routes()) - {"sign-out/"}):
        for method in METHODS:
            assert send(client, method, address(route)).status_code < 500, (method, route)


def test_a_session_cannot_post_without_its_csrf_token(world, people):
    client = Client(enforce_csrf_checks=True)
    client.force_login(people["admin"])
    assert [client.post(url).status_code for url in ("/api/v1/clusters/prod/refresh/", "/clusters/prod/reload/")] == [
        403,
        403,
    ]
