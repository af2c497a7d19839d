"""What a replay takes from a recording, and what it has to leave out."""
