"""Searches for a config under which the recorded jobs would have fared better."""
