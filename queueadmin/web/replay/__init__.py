"""Replays and outcomes, as the pages show them."""
