"""Storing a whole recording as a cluster's past."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from msgspec.structs import replace

from queueadmin.clusters.models import Cluster
from queueadmin.core.comparison import CheckedConfig
from queueadmin.core.workloads.figures import Span
from queueadmin.core.workloads.figures.history import hours_of
from queueadmin.core.workloads.recording import Period, Recording
from queueadmin.core.workloads.tracking.chunks import Packed
from queueadmin.core.workloads.tracking.followed import Followed
from queueadmin.workloads.models import Gap, Recorder
from queueadmin.workloads.record import as_time, loaded_config
from queueadmin.workloads.storage.current import TRACKER
from queueadmin.workloads.storage.writing import Write


def store_history(
    cluster: Cluster,
    recording: Recording,
    config: CheckedConfig | None = None,
    *,
    later: Sequence[tuple[float, CheckedConfig]] = (),
) -> None:
    """As if it had been polled under this config, or else under the loaded one. `later` has those that followed it.

    Its period must come before or after all that is stored, or be the end of a gap. An application that spans several
    periods belongs in the recording of each, and is kept with the one in which it was submitted. One that has not ended
    is left to the polls.
    """
    hours = _hours(recording, [(recording.period.start, config or loaded_config(cluster)), *later])
    start, end = recording.period
    own = [each for each in recording.applications if each.submitted < end]
    if Recorder.objects.filter(cluster=cluster, began__lt=as_time(start)).exists():
        own = [each for each in own if each.submitted >= start]
    ended = sorted((each for each in own if each.finished is not None), key=lambda each: each.finished or 0)
    packed = [Packed.of(each) for each in ended]
    while True:
        recorder, _ = Recorder.objects.get_or_create(cluster=cluster)
        write = Write(recorder)
        write.close_hours(hours)
        write.add_ended(packed)
        write.add_gaps(recording.gaps)
        tracker = TRACKER.load(cluster.pk)
        tracker.running += [Followed.of(each, end) for each in own if each.finished is None]
        write.current.append(TRACKER.row(cluster.pk, tracker))
        _extend(write, recording)
        gaps = Gap.objects.filter(cluster=cluster, end__gt=start, end__lte=end)
        filled = Gap.objects.filter(pk__in=list(gaps.values_list("pk", flat=True)))
        with transaction.atomic():
            if write.store():
                filled.filter(start__gte=start).delete()
                filled.update(end=start)
                return


def _hours(recording: Recording, configs: Sequence[tuple[float, CheckedConfig | None]]) -> dict[int, Span]:
    found: defaultdict[int, Span] = defaultdict(Span)
    ends = [*(since for since, _ in configs[1:]), recording.period.end]
    for (start, config), end in zip(configs, ends, strict=True):
        present = [each for each in recording.applications if each.finished is None or each.finished >= start]
        for hour, span in hours_of(replace(recording, applications=present, period=Period(start, end)), config).items():
            found[hour].add(span)
    return found


def _extend(write: Write, recording: Recording) -> None:
    recorder, (start, end) = write.recorder, recording.period
    began, at = start, end
    if recorder.began and recorder.at:
        began, at = recorder.began.timestamp(), recorder.at.timestamp()
        write.add_gaps([Period(end, began), Period(at, start)])
    write.fields["began"] = as_time(min(start, began))
    if end >= at:
        write.fields |= {"at": as_time(end), "unbroken_since": as_time(end), "cannot_show": list(recording.cannot_show)}
