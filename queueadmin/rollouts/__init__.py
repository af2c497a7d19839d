"""Carrying out plans: the step machine, polling and the worker."""
