"""The worker's part of standing changes: it plans, starts and reverses their runs."""
