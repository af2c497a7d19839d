"""An application is kept in little space, and keeps its shape."""

import random

import pytest

from queueadmin.core.workloads.figures import Histogram
from queueadmin.core.workloads.recording import Pod, RecordedApplication, Sample, Size
from queueadmin.core.workloads.tracking import chunks, track
from queueadmin.core.workloads.tracking.followed import Followed
from queueadmin.core.workloads.tracking.thinning import changes_only, thin_pods, thin_samples


def sample(at, held, asked=0):
    return Sample(at, held * 2048, held, held, asked * 2048, asked, asked)


def application(name="a", **more):
    return RecordedApplication(id=name, user="ann", queue="root.etl", submitted=0, **more)


def test_a_track_gives_back_fractions_other_resources_and_reasons():
    samples = [
        Sample(1_800_000_000.1, 0, 0, 0, 95.367, 0.1, 1, None, {"gpu": 1}, "taint"),
        Sample(1_800_000_015.2, 0, 0, 0, 95.367, 0.1, 1, None, {"gpu": 1}, "taint"),
        Sample(1_800_000_030.0, 95.367, 0.1, 1, 190.734, 0.2, 2, {"gpu": 1}),
        Sample(1_800_000_045.0, 286.101, 0.3, 3, 0, 0, 0, {"gpu": 1}),
        Sample(1_800_000_060.0, 0, 0, 0, 0, 0, 0),
    ]
    assert track.decode(track.encode(samples), len(samples)) == samples


def test_of_equal_samples_the_first_and_the_last_are_kept():
    samples = [sample(at, held) for at, held in enumerate([1, 1, 1, 1, 5, 2, 2, 2])]
    followed = Followed(application(), 0)
    for each in samples:
        followed.update(application(samples=[each]), each.at, 60)
    assert [each.at for each in followed.packed().whole().samples] == [0, 3, 4, 5, 7]
    assert followed.packed().whole().samples == changes_only(samples)


def test_thinning_keeps_the_start_and_the_stages():
    stages = [sample(at, 10, 100 - at % 100) for at in range(100, 400)]
    kept = thin_samples([sample(98, 0, 1), sample(99, 0, 1), *stages], 9)
    assert len(kept) == 9
    assert {99, 100, 199, 200, 299, 300, 399} <= {each.at for each in kept}


def test_thinned_pods_keep_their_number_and_their_seconds():
    dice = random.Random(1)
    pods = [Pod(Size(dice.choice((1, 2)), 1), at, at + 2, at + dice.randint(3, 60)) for at in range(1000)]
    kept = thin_pods([*pods, Pod(Size(1, 1), 5, 6, None)], 40)

    def seconds(pods):
        return sum(pod.size.memory_mb * pod.count * (pod.ended - pod.started) for pod in pods)

    assert (len(kept) <= 41, kept[-1].ended, sum(pod.count for pod in kept)) == (True, None, 1001)
    assert seconds(kept[:-1]) == pytest.approx(seconds(pods), rel=0.005)


def test_only_the_longest_applications_are_thinned_to_fit_a_chunk(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 3000)
    dice = random.Random(1)
    given = [
        application(str(count), samples=[sample(15 * at, dice.randint(1, 999)) for at in range(count)])
        for count in (20, 1500)
    ]
    packed = chunks.pack([chunks.Packed.of(each) for each in given])
    short, long = (each.whole() for each in chunks.unpack(packed))
    assert (len(packed) <= 3000, short) == (True, given[0])
    assert len(long.samples) > 100
    assert set(long.samples) < set(given[1].samples)


def test_percentiles_of_merged_histograms_are_within_five_percent():
    dice, whole = random.Random(1), Histogram()
    waits = sorted(dice.lognormvariate(5, 1.5) for _ in range(1000))
    for first in range(4):
        part = Histogram()
        for wait in waits[first::4]:
            part.note(wait)
        whole.add(part)
    assert [whole.percentile(each) for each in (0.5, 0.95, 1)] == pytest.approx(
        [waits[499], waits[949], waits[-1]], rel=0.05
    )
    assert (whole.mean, Histogram().percentile(0.5)) == (pytest.approx(sum(waits) / 1000), None)
