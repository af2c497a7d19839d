"""From what a team asks for to an edit of the config."""
