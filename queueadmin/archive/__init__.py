"""Taking data out and bringing it in: backups, and history as a git repository."""
