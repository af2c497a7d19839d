"""The main job in a browser. Each outcome is read from the ResourceManager's own REST answers."""

import pytest
from playwright.sync_api import expect

from tests.browser.server import Server
from tests.flows import CONFIG, clusters_toml
from tests.real.needs import need
from tests.real.yarn import ResourceManager, wait_until

pytestmark = pytest.mark.real

ROLES = {"editor": "editor,operator", "editor2": "editor,operator", "approver": "approver"}


@pytest.fixture(scope="module")
def manager(tmp_path_factory):
    need("java", "mvn", "chromium")
    with ResourceManager(tmp_path_factory.mktemp("yarn"), CONFIG) as manager:
        yield manager


@pytest.fixture(scope="module")
def server(manager, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("home"))
    (server.home / "clusters.toml").write_text(clusters_toml({"prod": ("yarn:3.4.2", manager.connector_table())}))
    for name, roles in ROLES.items():
        server.add_user(name, f"--role=prod={roles}")
    with server:
        yield server


def capacities(manager):
    queues = manager.queues().items()
    return {path.removeprefix("root."): round(queue["capacity"], 2) for path, queue in queues if path.count(".") == 1}


def test_two_editors_then_a_drain_then_a_restart(manager, sign_in, editor, approver):
    second = sign_in("editor2")
    editor.open("prod")
    editor.sees("Live and verified", "#heading")
    for person, move in ((editor, {"etl": "35"}), (second, {"ml": "25"})):
        person.open("prod", queue="root", panel="share")
        person.sees("r1", "#live-link")
        person.edit({"Take from": "analytics", **move})

    editor.ship("More room for etl", approver)
    assert capacities(manager) == {"analytics": 40, "etl": 35, "ml": 20, "legacy": 5}

    second.sees("Stale", "#draft")
    second.follow("Merge with live")
    second.sees("adds up to 105%")
    expect(second.control("Use this result")).to_be_disabled()
    second.page.get_by_label("Make both moves").check()
    second.follow("Use this result")
    second.ship("More room for ml", approver)
    assert capacities(manager) == {"analytics": 35, "etl": 35, "ml": 25, "legacy": 5}

    application, started = manager.submit("old", "root.legacy"), manager.started()
    editor.open("prod", queue="root.legacy", panel="reshape")
    editor.fill({"Its share goes to": "etl"})
    editor.follow("Remove legacy")
    change = editor.submit("Retire legacy")
    editor.sees("Destructive: root.legacy")
    approver.approve(change)
    editor.roll_out(change, "root.legacy")
    wait_until(lambda: manager.queues()["root.legacy"]["state"] == "DRAINING", "the drain")
    editor.sees(application)
    assert manager.app(application)["state"] == "ACCEPTED"
    manager.kill(application)
    editor.rollout_ends()
    assert capacities(manager) == {"analytics": 35, "etl": 40, "ml": 25}
    assert manager.started() == started

    editor.open("prod", "rollouts")
    editor.fill({"The scheduler is down for a while. Type prod to confirm": "prod"})
    editor.follow("Restart the scheduler")
    editor.rollout_ends()
    assert manager.started() > started
    assert capacities(manager) == {"analytics": 35, "etl": 40, "ml": 25}
