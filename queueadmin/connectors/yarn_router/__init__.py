"""The policies of a YARN Federation Router, through `yarn routeradmin`."""
