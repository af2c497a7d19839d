"""What the Capacity Scheduler refuses, and what it accepts to someone's cost."""
