"""Proposals: their drafts, reviews and merges."""
