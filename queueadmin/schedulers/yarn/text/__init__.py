"""How Hadoop reads a configuration file, and how edits are spliced into its bytes."""
