"""A cluster's site settings, as the commands read them with `--site`."""

from queueadmin.clusters.models import Cluster
from queueadmin.core.document import BadEdit
from queueadmin.refusals import Invalid


def has_site_file(cluster: Cluster) -> bool:
    return bool(cluster.scheduler.site_filename) and cluster.environment.site is not None


def site_file(cluster: Cluster) -> bytes:
    """Only the settings that the connector kept. It dropped all that may hold a secret."""
    settings = cluster.environment.site
    if settings is None and cluster.scheduler.site_filename:
        # An empty file would tell the commands that every setting has its default.
        raise Invalid(f"The site settings of {cluster} are not known.")
    try:
        return cluster.scheduler.write_site(settings or {})
    except BadEdit as error:
        raise Invalid(str(error)) from error
