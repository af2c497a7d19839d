"""Polls of YuniKorn's stand-in, through the store to the pages and to a file."""

import html
import io
import re

import pytest

from queueadmin.clusters.inventory import connector_for
from queueadmin.core.document import QueueId
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.files.reader import read_recording
from queueadmin.core.workloads.files.writer import recording_lines
from queueadmin.core.workloads.moments import causes_by_queue
from queueadmin.core.workloads.recording import Period
from queueadmin.schedulers.yunikorn.workloads.causes.part import YuniKornWaiting
from queueadmin.workloads import queries
from queueadmin.workloads.applications import recording
from queueadmin.workloads.now import recorder_of
from queueadmin.workloads.record import NO_CAUSES, record
from tests.connectors.fake_yunikorn import START, FakeYuniKorn
from tests.connectors.helpers import YUNIKORN

CONFIG = b"""partitions:
  - name: default
    preemption: {enabled: false}
    queues:
      - name: root
        queues:
          - {name: pods, resources: {max: {pods: 1}}}
          - {name: one, maxapplications: 1}
          - {name: user, limits: [{users: [ann], maxresources: {memory: 1Gi}}]}
          - {name: auto, parent: true, childtemplate: {resources: {max: {memory: 1Gi}}}}
"""
SETTINGS = {
    "pods": "resources.max.pods",
    "one": "maxapplications",
    "user": "limits",
    "auto.web": "childtemplate.resources.max.memory",
}


@pytest.fixture
def fake(simulate, monkeypatch):
    """One pod runs and one waits in each queue, for two minutes."""
    prod = simulate(CONFIG, "yunikorn:1.8.0", filename="queues.yaml")
    fake = FakeYuniKorn()
    fake.cluster = prod.cluster
    monkeypatch.setattr(type(connector_for(prod.cluster)), "workload", lambda *_: fake.poll())
    for queue in SETTINGS:
        fake.run(f"runs-{queue}", queue=f"root.{queue}")
        fake.ask(f"waits-{queue}", queue=f"root.{queue}")
    fake.reject("refused", "bob", "no placement rule matched")
    for _ in range(5):
        with fake.clock():
            record(prod.cluster_id)
        fake.wait(30)
    return fake


def test_each_cause_links_to_its_field_in_the_editor(fake, client, people):
    with fake.clock():
        client.force_login(people["editor"])
        shown = client.get("/clusters/prod/usage/queue/?queue=root").text
        for setting in SETTINGS.values():
            address, field = re.search(rf'href="([^"#]+)#(\w+)">\w+ {re.escape(setting)}<', shown).groups()
            assert f'id="{field}"' in client.get(html.unescape(address)).text


def test_a_download_is_explained_as_the_server_explained_it(fake):
    with fake.clock():
        lines = recording_lines(recording(fake.cluster, Period(START, fake.now)))
        again = read_recording(io.BytesIO(b"".join(lines)))
    causes = causes_by_queue(YuniKornWaiting(YUNIKORN), YUNIKORN.read(CONFIG), Environment(), again)
    assert {queue.path: [cause.setting for cause in own] for queue, own in causes.items()} == {
        f"root.{queue}": [setting] for queue, setting in SETTINGS.items()
    }
    assert [each.rejection for each in again.applications if each.rejection] == ["no-rule"]


def test_a_limit_on_pods_is_not_shown_as_unused(fake):
    figures = queries.total(fake.cluster, QueueId("default", "root.pods"), Period(START, fake.now))
    assert {name: bool(sums.used) for name, sums in figures.resources.items()} == {"memory": True, "vcore": True}


def test_pods_that_ask_for_absurd_amounts_do_not_stop_the_recording(fake):
    for _ in range(3):
        fake.ask("typo", queue="root.one", **dict.fromkeys(("memory", "vcore", "disk"), 2**63 - 1))
    for _ in range(2):
        fake.wait(30)
        with fake.clock():
            record(fake.cluster.pk)
    recorder = recorder_of(fake.cluster)
    assert (recorder.problem, recorder.waiting, recorder.cannot_show.count(NO_CAUSES)) == ("", len(SETTINGS) + 1, 0)
    with fake.clock():
        lines = recording_lines(recording(fake.cluster, Period(START, fake.now)))
        assert read_recording(io.BytesIO(b"".join(lines))).applications[-1].samples[-1].asked_containers == 3
