"""A capacity-scheduler.xml on each ResourceManager's host, loaded by commands."""
