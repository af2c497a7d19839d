"""`queueadmin pull`"""

from pathlib import Path

import click
import msgspec

from queueadmin.cli.client import Client, client_command
from queueadmin.cli.inputs import read, reading
from queueadmin.cli.origin import Origin, read_origin, write_with_origin
from queueadmin.cli.output import Failure, print_json, say
from queueadmin.core.document import checksum
from queueadmin.schedulers import scheduler_for


@click.command()
@click.argument("cluster")
@click.argument("path", metavar="[FILE]", default="-")
@click.option("--force", is_flag=True, help="Overwrite FILE even if it holds edits.")
@client_command
def command(client: Client, cluster: str, path: str, force: bool, as_json: bool) -> int:
    """Write the exact bytes of CLUSTER's live config to FILE, or to standard output.

    FILE.base notes the revision, for `propose`. If FILE holds edits, it is left alone and the exit status is 1.
    """
    info = client.cluster(cluster)
    if info.revision is None or info.checksum is None:
        raise Failure(f"The config of {cluster} has not been read yet. Its page says why.")
    origin = Origin(cluster, info.revision, info.checksum)
    data = client.ask("GET", f"clusters/{cluster}/file/", params={"revision": origin.revision}).content
    if checksum(data) != origin.checksum:
        raise Failure("The config was altered on its way here: it does not have its checksum. Nothing was written.")
    result = msgspec.structs.asdict(origin)
    if as_json and path == "-":
        print_json({**result, "content": scheduler_for(info.kind, info.version).decode(data)})
        return 0
    written = force or not _holds_edits(path, origin)
    if written:
        write_with_origin(path, data, origin)
    if as_json:
        print_json({**result, "file": path, "written": written})
    elif written:
        say(f"Revision {origin.revision} of {cluster}, checksum {origin.checksum}", err=True)
    else:
        say(f"{path} holds edits that are not live, and was left alone. Propose them, or use --force.", err=True)
    return int(not written)


def _holds_edits(path: str, live: Origin) -> bool:
    if path == "-" or not Path(path).is_file():
        return False
    with reading(path):
        held = checksum(read(path))
    if held in (live.checksum, checksum(b"")):
        return False
    pulled = read_origin(path)
    return pulled is None or held != pulled.checksum
