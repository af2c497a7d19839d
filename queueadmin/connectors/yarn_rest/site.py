"""Which of the ResourceManager's settings are kept. All others are dropped, since they may hold secrets."""

import re
from collections.abc import Mapping

KEYS = frozenset(
    {
        "yarn.acl.enable",
        "yarn.acl.reservation-enable",
        "yarn.admin.acl",
        "yarn.app.mapreduce.am.resource.mb",
        "yarn.authorization-provider",
        "yarn.cluster.max-application-priority",
        "yarn.fail-fast",
        "yarn.node-labels.enabled",
        "yarn.resource-types",
        "yarn.resourcemanager.application-tag-based-placement.enable",
        "yarn.resourcemanager.fail-fast",
        "yarn.resourcemanager.ha.automatic-failover.enabled",
        "yarn.resourcemanager.ha.enabled",
        "yarn.resourcemanager.ha.rm-ids",
        "yarn.resourcemanager.recovery.enabled",
        "yarn.resourcemanager.reservation-system.enable",
        "yarn.resourcemanager.scheduler.class",
        "yarn.resourcemanager.scheduler.monitor.enable",
        "yarn.resourcemanager.scheduler.monitor.policies",
        "yarn.resourcemanager.store.class",
        "yarn.resourcemanager.work-preserving-recovery.enabled",
        "yarn.scheduler.configuration.store.class",
        "yarn.scheduler.queue-placement-rules",
        "yarn.scheduler.queue-placement-rules.app-name",
    }
)
FAMILIES = re.compile(
    r"yarn\.scheduler\.(minimum|maximum)-allocation-(mb|vcores)"
    r"|yarn\.resource-types\..+\.(units|type|minimum-allocation|maximum-allocation)"
    r"|yarn\.(resourcemanager\.)?node-labels\.am\.(default-node-label-expression|allow-non-exclusive-allocation)"
    r"|yarn\.resourcemanager\.monitor\.capacity\.preemption\..+"
    # The scheduler reads its own keys from yarn-site.xml too, beneath those of its file.
    r"|yarn\.scheduler\.capacity\..+"
)
SECRET = re.compile(r"password|passwd|secret|credential|token|keytab|[._-]key$", re.IGNORECASE)


def kept(settings: Mapping[str, str]) -> dict[str, str]:
    keys = (key for key in settings if key in KEYS or (FAMILIES.fullmatch(key) and not SECRET.search(key)))
    return {key: settings[key] for key in sorted(keys)}


def is_on(settings: Mapping[str, str], key: str) -> bool:
    return settings.get(key, "").strip().lower() == "true"
