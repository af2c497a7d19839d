"""A capacity-scheduler.xml on this machine, loaded by commands."""
