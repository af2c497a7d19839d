"""Simulated clusters with a believable past, for `queueadmin serve --demo`."""
