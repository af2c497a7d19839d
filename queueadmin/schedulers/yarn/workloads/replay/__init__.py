"""A model of the Capacity Scheduler that runs a week of jobs in seconds. `part.py` is the way in."""
