"""How much one replay may use."""

APPLICATIONS_PER_MB = 75


def seconds() -> int:
    return 600


def megabytes() -> int:
    return 2048


def applications() -> int:
    return APPLICATIONS_PER_MB * megabytes()
