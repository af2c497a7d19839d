"""Runs recorded jobs again under another config, and says how far the result can be trusted."""
