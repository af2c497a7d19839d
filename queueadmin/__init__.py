"""Change control for scheduler queues. Every Python module here is private."""
