"""The keys of every connector whose scheduler is a ResourceManager."""

import httpx2

from queueadmin.connectors.base import Options, Seconds, require_absolute
from queueadmin.connectors.transport.commands import Command
from queueadmin.connectors.transport.http import check_url, require_encryption
from queueadmin.connectors.transport.kerberos import Kerberos

BE_AN_ADMIN = "Set user, or the Kerberos principal, to someone in yarn.admin.acl."


class YarnOptions(Options, frozen=True, kw_only=True):
    url: str | tuple[str, ...] = ()
    """One ResourceManager, or all of a highly available set."""
    user: str = ""
    """Sent as `user.name`, for a ResourceManager with simple authentication."""
    ca_file: str = ""
    kerberos: Kerberos | None = None
    groups_command: Command | None = None
    metrics_period: Seconds = 10
    """The `period` of the ResourceManager's hadoop-metrics2.properties. It caches its counts for that long."""

    @property
    def count_lag(self) -> float:
        return self.metrics_period * 1.1

    def host_of(self, url: str) -> str:
        """What its copy of the config is called."""
        return httpx2.URL(url).netloc.decode()

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url,) if isinstance(self.url, str) else self.url

    def __post_init__(self) -> None:
        if not self.urls:
            raise ValueError("url is missing: give the ResourceManager's web address, or a list of them")
        for url in self.urls:
            check_url(url)
            require_encryption(self, "url", url, "the Kerberos ticket" if self.kerberos else "")
        if len({httpx2.URL(url).netloc for url in self.urls}) < len(self.urls):
            raise ValueError("url lists a ResourceManager twice")
        require_absolute(ca_file=self.ca_file)
        if self.kerberos and self.user:
            raise ValueError("user is for simple authentication: remove it with kerberos")
