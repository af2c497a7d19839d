"""Standing changes: their times, and their edit as something that can be made to any config."""
