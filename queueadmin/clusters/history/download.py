"""A config as a file to download."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from queueadmin.clusters.models import Cluster
from queueadmin.clusters.uploads import refusing_bad_input
from queueadmin.refusals import Invalid


def attachment(data: bytes, filename: str, media_type: str = "application/octet-stream") -> HttpResponse:
    disposition = content_disposition_header(True, filename) or ""
    return HttpResponse(data, media_type, headers={"Content-Disposition": disposition})


def config_file(cluster: Cluster, checksum: str, shape: str = "") -> HttpResponse:
    """The exact bytes, or their export to another format."""
    scheduler, exact = cluster.scheduler, cluster.file(checksum)
    if shape in ("", next(iter(scheduler.shapes))):
        return attachment(exact, scheduler.filename)
    if shape not in scheduler.shapes:
        raise Invalid(f"There is no format “{shape}”. Use one of: {', '.join(scheduler.shapes)}.")
    with refusing_bad_input():
        data = scheduler.export(cluster.document(checksum), shape)
    return attachment(data, f"{cluster.name}-{shape}.{'json' if data.startswith((b'{', b'[')) else 'txt'}")
