"""What ran on a YARN cluster: reading it, explaining it and replaying it."""
