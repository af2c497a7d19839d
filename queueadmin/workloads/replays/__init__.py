"""Replays on the server: asking for one, the worker's running of it, and its stored answer."""
