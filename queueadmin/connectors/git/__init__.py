"""A file in a git repository, which another tool deploys."""
