"""Reading and writing recording files."""

import gzip
import io
import json

import msgspec
import pytest

from queueadmin.core.findings import Unreadable
from queueadmin.core.workloads.files import reader
from queueadmin.core.workloads.files.queues import name_queues
from queueadmin.core.workloads.files.writer import recording_lines
from queueadmin.core.workloads.recording import Period, Pod, RecordedApplication, Recording, Sample, Size
from queueadmin.schedulers import scheduler_for
from tests.schedulers.yarn.helpers import document, queues
from tests.schedulers.yunikorn.texts import source

ONE = {"id": "a", "user": "ann", "queue": "root.etl", "submitted": 40, "started": 42, "finished": 100}
ONE["samples"] = [[60, 5120, 5, 5, 36864, 36, 36], [70, 7168, 7, 7, 34816, 34, 34], [80, 1024, 1, 1, 0, 0, 0]]


def text(*applications):
    return "".join(f"{json.dumps(each)}\n" for each in applications).encode()


def read(data):
    return reader.read_recording(io.BytesIO(data))


def application(name="a", user="ann", queue="root.etl", **more):
    return RecordedApplication(id=name, user=user, queue=queue, submitted=100, **more)


def written(*applications, period=(0, 900), **options):
    recording = Recording(applications=list(applications), period=Period(*period), poll_seconds=15)
    return b"".join(recording_lines(recording, **options))


CLEAN = text(ONE, ONE | {"id": "b"})
SAVED = {
    "BOM": b"\xef\xbb\xbf" + CLEAN,
    "CRLF and blank lines": b"\r\n" + CLEAN.replace(b"\n", b"\r\n \r\n"),
    "UTF-16": CLEAN.decode().encode("utf-16"),
    "gzip": gzip.compress(CLEAN),
    "no last newline": CLEAN.strip(),
    "a line twice": CLEAN + text(ONE),
    "counts with a point": CLEAN.replace(b" 36]", b" 36.0]"),
    "a further key": text(ONE | {"team": ["x"]}, ONE | {"id": "b"}),
}
BAD = {
    "empty": (b"\n", None, "is empty"),
    "cut": (CLEAN[:-20], 2, "is cut"),
    "cut gzip": (gzip.compress(CLEAN)[:-9], None, "cut or damaged"),
    "indented": (json.dumps(ONE, indent=2).encode(), 1, "one application on each line"),
    "a list": (json.dumps([ONE]).encode(), 1, "not an application"),
    "Latin-1": (CLEAN + b'{"id": "\xe9"}', 3, "UTF-8"),
    "no user": (text({"id": "a", "queue": "q", "submitted": 1}), 1, "`user`"),
    "text for a time": (text(ONE | {"started": "noon"}), 1, "`started`"),
    "NaN as text": (text(ONE | {"started": "NaN"}), 1, "`started` is not a number"),
    "NaN in a sample": (text(ONE | {"samples": [[60, 1, "nan", 1, 0, 0, 0]]}), 1, "Sample 1"),
    "NaN": (text(ONE, ONE | {"finished": float("nan")}), 2, "NaN is not a time"),
    "negative": (text(ONE | {"submitted": -1}), 1, "`submitted` is negative"),
    "milliseconds": (text(ONE | {"finished": 1.7e12}), 1, "not milliseconds"),
    "reversed": (text(ONE | {"finished": 41}), 1, "`finished` (41) is before `started` (42)"),
    "samples out of order": (text(ONE | {"samples": ONE["samples"][::-1]}), 1, "sample 2"),
    "a negative amount": (text(ONE | {"samples": [[60, -1, 0, 0, 0, 0, 0]]}), 1, "Sample 1"),
    "one id for two": (text(ONE, ONE | {"user": "bob"}), 2, "Line 1 has another application"),
    "deep": (b'{"x":' + b"[" * 100_000, 1, "nested too deeply"),
    "cut between lines": (written(application(), application("b")).splitlines()[0], 1, "last application is missing"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(form):
    assert read(SAVED[form]) == read(CLEAN)
    assert [each.id for each in read(CLEAN).applications] == ["a", "b"]


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_gets_its_line_and_cause(fault):
    data, line, cause = BAD[fault]
    with pytest.raises(Unreadable) as caught:
        read(data)
    assert caught.value.finding.line == line
    assert cause in caught.value.finding.message


@pytest.mark.parametrize(("limit", "most"), [("MAX_RECORDING_BYTES", 200), ("MAX_LINES", 1), ("MAX_SAMPLES", 5)])
def test_each_limit_holds_for_what_is_unpacked(limit, most, monkeypatch):
    monkeypatch.setattr(reader, limit, most)
    with pytest.raises(Unreadable, match="the most that queueadmin reads"):
        read(gzip.compress(CLEAN))


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_lines_are_counted_however_they_end(end, monkeypatch):
    monkeypatch.setattr(reader, "MAX_LINES", 2)
    assert len(read(CLEAN.replace(b"\n", end)).applications) == 2
    with pytest.raises(Unreadable, match="more than 2 lines"):
        read(CLEAN.replace(b"\n", end) + end)


def test_an_application_with_a_line_for_each_poll_is_put_together_once(monkeypatch):
    calls, one_of = [], reader._one_of
    monkeypatch.setattr(reader, "_one_of", lambda copies: calls.append(len(copies)) or one_of(copies))
    lines = [ONE | {"samples": [[at, 1, 1, 1, 0, 0, 0]], "memory_seconds": at} for at in range(50, 100)]
    [found] = read(text(*lines)).applications
    assert ([each.at for each in found.samples], found.memory_seconds, calls) == ([*range(50, 100)], 99, [50])


def test_the_poll_interval_and_gaps_are_inferred_and_equal_samples_are_no_gap():
    samples = [[at, held, 1, 1, 0, 0, 0] for at, held in ((50, 1), (60, 2), (70, 3), (500, 3), (510, 4), (900, 5))]
    recording = read(text(ONE | {"samples": samples, "finished": 905}))
    assert (recording.period, recording.poll_seconds, recording.gaps) == ((40, 905), 10, ((510, 900),))


def test_a_download_reads_back_whole():
    samples = [Sample(120.5, 1, 0.5, 1, 0, 0, 0), Sample(135, 1, 1, 1, 2, 2, 2, None, {"gpu": 2}, "why")]
    full = application(samples=samples, pods=[Pod(Size(1, 0.5), 100, 110, None)], groups=("x",), master=Size(1, 1))
    recording = Recording(
        applications=[full, application("b")],
        period=Period(0, 900),
        poll_seconds=15,
        gaps=(Period(5, 80),),
        cannot_show=("X.",),
    )
    lines = list(recording_lines(recording))
    assert read(b"".join(lines)) == recording
    assert [json.loads(line)["finished"] for line in lines] == [None, None]
    assert json.loads(lines[0])["samples"][0] == [120.5, 1, 0.5, 1, 0, 0, 0]


def test_two_downloads_can_be_joined():
    early, late = (Sample(at, 1, 1, 1, 0, 0, 0) for at in (120, 1020))
    second = written(application(samples=[late], finished=1100), period=Period(1000, 1200))
    recording = read(written(application(samples=[early])) + second)
    assert recording.applications == [application(samples=[early, late], finished=1100)]
    assert (recording.period, recording.gaps) == ((0, 1200), ((900, 1000),))


def test_replaced_users_are_in_no_name():
    data = written(
        application("spark-ann-1", queue="root.users.ann", asked_queue="ann", groups=("ann", "staff"), label="ann"),
        application("b", "lee.kim@EXAMPLE.COM", "root.users.lee_dot_kim", namespace="dev-leekim2"),
        application("c", "root", "root.planning.ANN-dev", namespace="lee.kim"),
        replace_users=True,
    )
    first, second, third = read(data).applications
    assert (first.user, first.queue, first.groups) == ("user-1", "root.users.user-1", ("user-1", "staff"))
    assert (second.user, third.queue.rpartition(".")[0]) == ("user-2", "root.planning")
    names = msgspec.json.encode([first, second, third]).replace(b"planning", b"").lower()
    assert not [name for name in (b"ann", b"lee", b"kim", b"example") if name in names]


def test_queues_get_the_names_of_the_config():
    recording = read(text(*(ONE | {"id": name, "queue": name} for name in ("etl", "root.made.x", "gone"))))
    name_queues(recording, document(queues(etl=100)))
    assert [each.queue for each in recording.applications] == ["root.etl", "root.made.x", "gone"]
    name_queues(recording, scheduler_for("yunikorn").read(source("- name: etl").encode()))
    assert recording.applications[0].partition == "default"
    twins = queues(a=50, b=50) | queues("root.a", etl=100) | queues("root.b", etl=100)
    with pytest.raises(Unreadable, match=r"could be root\.a\.etl and root\.b\.etl"):
        name_queues(read(text(ONE | {"queue": "etl"})), document(twins))
