"""One verb per file: check permission, act, record."""
