import codecs
import json

import msgspec
import pytest

from queueadmin.core.workloads.recording import Outcome, Size
from queueadmin.schedulers.yarn.workloads import listing as reader
from queueadmin.schedulers.yarn.workloads.reasons import Reason, Rejection
from tests.connectors.fake_applications import application, listing, request, usage

INACTIVE = "[Mon Jan 01] Application is added to the scheduler and is not yet activated. "
ACTIVE = "[Mon Jan 01] Application is Activated, waiting for resources to be assigned for AM. "


def recorded(*arguments, **fields):
    return reader.recording_of(listing(application(1, 100, *arguments, **fields)), ["root.a.etl"]).applications[0]


def test_a_request_counts_once_however_many_places_it_prefers():
    requests = [request(3, where="/rack"), request(3, gpu=2), request(0, 512), request(2, 2048, label="big")]
    del requests[3]["resourceName"]
    found = recorded(4, resourceRequests=requests, elapsedTime=50_000, queue="etl")
    assert msgspec.structs.astuple(found.samples[0]) == (150, 4096, 4, 4, 7168, 5, 5, None, {"gpu": 6}, "")
    assert (found.queue, found.label, found.master_label, found.master) == ("root.a.etl", "big", "", Size(1024, 1))
    assert b"secret" not in msgspec.json.encode(found)


def test_the_label_is_that_of_its_containers():
    assert recorded(3, resourceInfo={"resourceUsagesByPartition": [usage(1), usage(2, "gpu", 0)]}).label == "gpu"


@pytest.mark.parametrize(
    ("diagnostics", "reason"),
    [
        ("", Reason.NOT_RUNNABLE),
        (f"{INACTIVE}Queue's AM resource limit exceeded. ", Reason.MASTER_LIMIT),
        (f"{INACTIVE}User's AM resource limit exceeded. ", Reason.USER_MASTER_LIMIT),
        (f"{INACTIVE}Skipping AM assignment as cluster resource is empty. ", Reason.NO_NODES),
        (f"{ACTIVE}User capacity has reached its maximum limit.", Reason.USER_LIMIT),
        (ACTIVE, Reason.ACTIVATED),
        ("Something new", ""),
    ],
)
def test_a_waiting_master_has_a_reason(diagnostics, reason):
    found = recorded(0, diagnostics=diagnostics, resourceInfo=None)
    assert (found.samples[0].reason, found.master, found.started) == (reason, Size(1024, 1), None)


@pytest.mark.parametrize(
    ("containers", "fields", "outcome", "rejection"),
    [
        (1, {"finalStatus": "FAILED"}, Outcome.FAILED, ""),
        (0, {"state": "KILLED"}, Outcome.KILLED, ""),
        (1, {"state": "FAILED", "diagnostics": "The job's table is STOPPED"}, Outcome.FAILED, ""),
        (0, {"state": "FAILED", "diagnostics": "Application app_1 failed 2 times"}, Outcome.FAILED, ""),
        (0, {"state": "FAILED", "diagnostics": "Queue root.a is STOPPED."}, Outcome.REJECTED, Rejection.STOPPED_QUEUE),
        (0, {"state": "FAILED", "diagnostics": "Failed to renew token"}, Outcome.REJECTED, Rejection.OTHER),
    ],
)
def test_how_it_ended(containers, fields, outcome, rejection):
    found = recorded(containers, 200, **fields)
    assert (found.finished, found.outcome, found.rejection, found.samples) == (200, outcome, rejection, [])


def test_every_entry_of_an_object_that_repeats_its_key_is_read():
    entries = b'{"entry":{"key":"gpu","value":"41"},"entry":{"key":"vcores","value":"31"}}'
    content = listing(application(1, 100, resourceSecondsMap="MAP")).replace(b'"MAP"', entries)
    assert reader.recording_of(content, []).applications[0].other_seconds == {"gpu": 41}


def test_a_file_reads_the_same_however_it_was_saved():
    content = listing(application(2, 90, finished=95), application(1, 100, progress="ODD"))
    pretty = json.dumps(json.loads(content), indent=2).replace("\n", "\r\n").encode()
    for variant in (codecs.BOM_UTF8 + pretty, content.replace(b' "ODD"', b"NaN")):
        assert reader.is_listing(variant)
        assert reader.recording_of(variant, []) == reader.recording_of(content, [])


@pytest.mark.parametrize(
    ("entry", "limit"),
    [
        (application(1, 0), reader.NOT_VIEWABLE),
        (application(1, 5, launchTime=None), reader.NO_START),
        (application(1, 5, 0, resourceRequests=None), reader.NO_REQUESTS),
    ],
)
def test_it_says_what_the_file_cannot_show(entry, limit):
    assert reader.recording_of(listing(entry), []).cannot_show == (reader.ONE_LOOK, reader.FORGETS, limit)


@pytest.mark.parametrize("content", [b'{"apps":null}', b'{"apps":{}}'])
def test_an_idle_cluster_lists_nothing(content):
    assert reader.recording_of(content, []).applications == []


@pytest.mark.parametrize("content", [b'{"apps":{"app":[{"id":"a', b'{"apps":{"app":[{"id":"\xff"}]}}', b'{"apps":3}'])
def test_a_broken_file_is_refused(content):
    with pytest.raises(msgspec.DecodeError):
        reader.recording_of(content, [])
