"""The file that `--recording` names."""

import click

from queueadmin.cli.inputs import Config, reading
from queueadmin.cli.output import Failure
from queueadmin.core import queue_names
from queueadmin.core.document import QueueId
from queueadmin.core.findings import Unreadable
from queueadmin.core.parts.listings import SavedListings
from queueadmin.core.paths import upwards
from queueadmin.core.workloads.files.queues import name_queues
from queueadmin.core.workloads.files.reader import parse_recording, unpacked
from queueadmin.core.workloads.recording import Outcome, Recording

recording_option = click.option(
    "--recording",
    "recording_path",
    metavar="FILE",
    required=True,
    help="A recording from the server, or the scheduler's own list of applications. It may be gzipped.",
)


def open_recording(path: str, config: Config) -> Recording:
    """Ends the command when the file is unreadable."""
    with reading(path):
        try:
            with click.open_file(path, "rb") as file:
                data = unpacked(file)
        except OSError as error:
            raise Unreadable("unreadable-file", f"The file cannot be read: {error.strerror}.", refused=None) from None
        listings = SavedListings.of(config.scheduler)
        recording = (listings and listings.read(config.document, data)) or parse_recording(data)
        name_queues(recording, config.document)
        return recording


def named_queue(name: str, partition: str, config: Config, recording: Recording) -> QueueId:
    """One that the config lists, or that had jobs. Ends the command if there is none."""
    leaves = {each.queue_id for each in recording.applications if each.outcome is not Outcome.REJECTED}
    recorded = {QueueId(leaf.partition, path) for leaf in leaves for path in upwards(leaf.path)}
    try:
        return queue_names.resolve(name, config.document.queues, recorded, partition=partition)
    except queue_names.Unresolved as error:
        raise Failure(str(error)) from None
