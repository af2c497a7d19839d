"""Apache YuniKorn: its queues.yaml, and what the scheduler does with it."""
