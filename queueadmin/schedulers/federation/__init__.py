"""The routing policies of a YARN Federation Router."""
