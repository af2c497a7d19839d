import gzip
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO

from queueadmin.accounts.models import User
from queueadmin.actions import action, set_subject
from queueadmin.audit.models import Act
from queueadmin.audit.record import record
from queueadmin.clusters.models import Cluster, Role
from queueadmin.clusters.permissions import require_role
from queueadmin.core.workloads.files import reader
from queueadmin.core.workloads.files.writer import recording_lines
from queueadmin.core.workloads.recording import Period
from queueadmin.refusals import Invalid
from queueadmin.workloads import queries
from queueadmin.workloads.applications import outline, stream
from queueadmin.workloads.record import loaded_config
from queueadmin.workloads.usage.periods import ChosenPeriod

YEAR = 365 * 24 * 3600


def download_recording(cluster: Cluster, period: ChosenPeriod, *, by: User, replace_users: bool) -> IO[bytes]:
    """A temporary file in gzip. It is written first, so that nobody gets a file that the commands would refuse."""
    require_role(by, Role.VIEWER, cluster)
    config = loaded_config(cluster)
    lines = recording_lines(
        outline(cluster, _recorded_part(cluster, period.seconds)),
        stream=lambda: stream(cluster, period.seconds),
        replace_users=replace_users,
        other_users=_known_users(cluster) if replace_users else (),
        config=config.document if config else None,
    )
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        count = _write(lines, file)
        if not count:
            raise Invalid("No application is on record for this period. Choose another one.")
        _record_download(cluster, period, count, by=by, replace_users=replace_users)
        on_failure.pop_all()
    file.seek(0)
    return file


def _recorded_part(cluster: Cluster, period: Period) -> Period:
    """Without a gap at either end, for which a replay would give no figures."""
    start, end = period
    for gap in outline(cluster, period).gaps:
        if gap.start <= period.start:
            start = gap.end
        elif gap.end >= period.end:
            end = gap.start
    return Period(start, end) if start < end else period


def _known_users(cluster: Cluster) -> list[str]:
    """A queue or a group can be named after someone who ran nothing in the period."""
    roots = (each for queue, each in queries.totals(cluster, queries.last(YEAR)).items() if "." not in queue.path)
    users = {user for root in roots for user in (*root.users, *root.user_submitted)}
    return [*users, *(cluster.observed.snapshot.groups if cluster.observed.snapshot else ())]


def _write(lines: Iterable[bytes], file: IO[bytes]) -> int:
    count = size = lists = 0
    with gzip.GzipFile("", "wb", 3, file) as packed:
        for line in lines:
            count, size, lists = count + 1, size + len(line), lists + line.count(b"[")
            if size > reader.MAX_RECORDING_BYTES or count > reader.MAX_LINES or lists > reader.MAX_SAMPLES:
                raise Invalid(
                    "This period's recording is larger than explain and replay can read: "
                    f"{reader.MAX_RECORDING_BYTES >> 20} MiB, {reader.MAX_LINES:,} applications or "
                    f"{reader.MAX_SAMPLES:,} samples. About {count - 1:,} of its applications fit. Choose fewer days."
                )
            packed.write(line)
    return count


@action
def _record_download(cluster: Cluster, period: ChosenPeriod, count: int, *, by: User, replace_users: bool) -> None:
    set_subject(cluster)
    names = "replaced" if replace_users else "included"
    asked = {"from": period.start.isoformat(), "until": period.end.isoformat(), "users": names}
    summary = f"{period.title}: {count:,} application{'s' * (count != 1)}, with the names of users {names}"
    record(Act.RECORDING_DOWNLOADED, summary, by=by, cluster=cluster, filters=asked)
