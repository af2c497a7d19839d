"""The commands that talk to a server, when they meet a standing change."""

from functools import partial

import httpx2
import pytest
from click.testing import CliRunner

from queueadmin.cli.client import Client
from queueadmin.cli.commands import propose, status
from queueadmin.rollouts.actions.standing import end_standing
from tests.rollouts.standing.steps import proposed, started

URL = "http://127.0.0.1"


@pytest.fixture
def command(api, monkeypatch):
    def ask(self, method, path, params=None, **_):
        return httpx2.Response(200, content=api("editor").get(f"/api/v1/{path}", params).content)

    monkeypatch.setattr(Client, "ask", ask)
    return partial(CliRunner().invoke, env={"QUEUEADMIN_URL": URL, "QUEUEADMIN_TOKEN": "qa_token"})


@pytest.mark.slow
def test_status_does_not_wait_for_a_started_standing_change(prod, command):
    standing = started(prod)
    waiting = [str(standing.pk), "--wait", "--timeout", "1"]
    assert command(status.command, [*waiting, "--until", "approved"]).exit_code == 0
    end_standing(standing.pk, by=prod.people["operator"])
    assert command(status.command, waiting).output == f"Change {standing.pk} on prod is ended: Nights\n"


@pytest.mark.slow
@pytest.mark.usefixtures("command")
def test_propose_does_not_take_a_standing_change_with_the_same_file_for_its_own(prod):
    config, client = prod.cluster.file(proposed(prod).version.checksum), Client(URL, "qa_token", None)
    with client.http:
        assert propose._find_duplicate(client, "prod", config, restart=False) is None
