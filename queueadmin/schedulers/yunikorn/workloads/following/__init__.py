"""Follows each application from poll to poll, by the scheduler's events and lists."""
