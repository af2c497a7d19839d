"""Who used how much, what it cost, and other ways in which the recording leaves the server."""
