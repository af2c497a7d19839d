"""Ambari: a config type with versions, deployed by its agents."""
