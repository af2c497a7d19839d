"""Signing in, and the roles that come from directory groups."""
