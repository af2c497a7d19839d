"""How much one replay may use."""

from django.conf import settings

APPLICATIONS_PER_MB = 200


def seconds() -> int:
    return int(settings.REPLAY_SECONDS)


def megabytes() -> int:
    return int(settings.REPLAY_MEMORY_MB)


def applications() -> int:
    return APPLICATIONS_PER_MB * megabytes()
