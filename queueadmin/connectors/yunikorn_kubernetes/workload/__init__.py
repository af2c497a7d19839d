"""Reads what runs and what has ended from the scheduler's REST API."""
