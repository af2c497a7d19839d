import gzip
import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from queueadmin.audit.models import Act, Event
from queueadmin.cli.main import main
from queueadmin.core.snapshot import Environment
from queueadmin.core.workloads.files import reader
from queueadmin.core.workloads.recording import Period, Size
from queueadmin.core.workloads.replay.jobs import ConfigFrom, Job, Tasks
from queueadmin.core.workloads.replay.record import record
from queueadmin.refusals import Invalid
from queueadmin.schedulers.yarn.reporting import PREEMPTION
from queueadmin.schedulers.yarn.scheduler import Yarn
from queueadmin.schedulers.yunikorn.scheduler import YuniKorn
from queueadmin.showback.site_file import site_file
from queueadmin.workloads.history import store_history
from queueadmin.workloads.record import loaded_config
from tests.real.yarn import scheduler_xml
from tests.shortcuts import SETTINGS
from tests.workloads.usage.workload import DAY, HOUR, job, midnight, store

URL = "/api/v1/clusters/prod/"
START = midnight(2)
CLOSED = {**SETTINGS, "root.acl_submit_applications": " ", "root.acl_administer_queue": " "}
CLOSED |= {"root.etl.acl_submit_applications": "nightly"}


@pytest.fixture
def cluster(simulate, settings):
    """The user `nightly` has a queue of that name, and waits at the user limit."""
    settings.POLL_SECONDS = 60
    cluster = simulate(scheduler_xml(CLOSED), site={"yarn.acl.enable": "true"}).cluster
    config, work = loaded_config(cluster), {"master": Size(2048, 1), "stages": ((Tasks(20, Size(8192, 1), 900),),)}
    jobs = [
        Job(id=f"nightly-{n}", user="nightly", queue="root.etl.nightly", submitted=START + 200 * n, **work)
        for n in range(30)
    ]
    configs, period = [ConfigFrom(0, config.document)], Period(START, START + 12 * HOUR)
    store_history(cluster, record(config.scheduler, jobs, configs, config.environment, period, 60))
    return cluster


def test_a_download_is_explained_and_replayed_the_same_with_its_users_replaced(cluster, api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    viewer, answers = api("viewer"), []
    (tmp_path / "old.xml").write_bytes(viewer.get(f"{URL}file/").content)
    (tmp_path / "new.xml").write_bytes(scheduler_xml({**CLOSED, "root.etl.nightly.user-limit-factor": 3}))
    (tmp_path / "nodes.json").write_bytes(viewer.get(f"{URL}usage/recording/nodes/").content)
    for replaced in (False, True):
        data = viewer.get(f"{URL}usage/recording/", {"replace_users": replaced}).getvalue()
        assert (b"nightly" in gzip.decompress(data)) is not replaced
        (tmp_path / "recording.gz").write_bytes(data)
        options = ["--recording", "recording.gz", "--nodes", "nodes.json", "--json"]
        explained, replayed = (
            json.loads(CliRunner().invoke(main, [*words, *options]).stdout)
            for words in (["explain", "old.xml"], ["replay", "old.xml", "new.xml"])
        )
        assert (explained["causes"][0]["code"], explained["causes"][0]["queue"]) == ("user-limit", "root.etl.nightly")
        answers.append(replayed["summary"])
    assert answers[0] == answers[1]
    assert answers[0].startswith("root.etl.nightly's jobs would have finished in")
    events = Event.objects.filter(action=Act.RECORDING_DOWNLOADED, actor="viewer").order_by("number")
    assert [each.details["filters"]["users"] for each in events] == ["included", "replaced"]


@pytest.mark.parametrize("site", [{}, {PREEMPTION: "true", "yarn.admin.acl": " <ops> & co"}])
def test_the_site_settings_are_offered_as_the_commands_read_them(simulate, api, editor, site):
    cluster = simulate(scheduler_xml(SETTINGS), site=site).cluster
    answer = api("viewer").get(f"{URL}usage/recording/site/")
    assert "yarn-site.xml" in answer["Content-Disposition"]
    assert cluster.scheduler.read_site(answer.content) == site
    page = editor.get("/clusters/prod/usage/recording/").text
    assert f"{URL}usage/recording/site/" in page
    assert "--site yarn-site.xml" in page


@pytest.mark.parametrize(
    ("scheduler", "site", "message"),
    [
        (Yarn("3.4.2"), None, "are not known"),
        (Yarn("3.4.2"), {"yarn.admin.acl": "\0"}, "XML cannot hold"),
        (YuniKorn("1.8.0"), {}, "has no site file"),
    ],
)
def test_no_site_file_is_made_up(scheduler, site, message):
    with pytest.raises(Invalid, match=message):
        site_file(SimpleNamespace(scheduler=scheduler, environment=Environment(site=site)))


def test_a_name_is_replaced_even_if_its_user_ran_nothing_in_the_period(prod, api):
    earlier, now = START - 20 * DAY, job("root.ml.for-margit", START, HOUR, 1, user="robot", groups=("margit",))
    store(prod.cluster, [job("root.ml", earlier, HOUR, 1, user="margit")], earlier, earlier + 2 * HOUR)
    store(prod.cluster, [now], START, START + 2 * HOUR)
    text = gzip.decompress(api("viewer").get(f"{URL}usage/recording/?replace_users=true").getvalue())
    assert b"margit" not in text
    assert json.loads(text)["queue"].startswith("root.ml.")


@pytest.mark.parametrize("limit", ["MAX_RECORDING_BYTES", "MAX_LINES", "MAX_SAMPLES"])
def test_what_the_commands_could_not_read_is_refused(prod, api, monkeypatch, limit):
    url, viewer = f"{URL}usage/recording/", api("viewer")
    assert "No application is on record" in viewer.get(url).json()["detail"]
    store(prod.cluster, [job("root.ml", START, HOUR, 1) for _ in range(3)], START, START + 2 * HOUR)
    monkeypatch.setattr(reader, limit, 2)
    assert "larger than explain and replay can read" in viewer.get(url).json()["detail"]
    assert not Event.objects.filter(action=Act.RECORDING_DOWNLOADED).exists()
