"""What was recorded on each cluster, and the replays and advice that are made from it."""
