"""Clusters, who may do what on them, their revisions, and what their schedulers last reported."""
