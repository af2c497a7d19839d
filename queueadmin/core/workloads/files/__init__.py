"""Recordings as files: JSON Lines, one application a line."""
