"""The file that `--recording` names."""

import click

from queueadmin.cli.inputs import Config, reading
from queueadmin.core.findings import Unreadable
from queueadmin.core.parts.listings import SavedListings
from queueadmin.core.workloads.files.queues import name_queues
from queueadmin.core.workloads.files.reader import parse_recording, unpacked
from queueadmin.core.workloads.recording import Recording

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
