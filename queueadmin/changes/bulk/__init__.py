"""Previews of edits of many queues, on one cluster and across clusters."""
