"""Which of the Capacity Scheduler's limits keeps each application waiting."""
