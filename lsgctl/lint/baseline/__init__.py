"""A baseline lists the problems that a repository accepts, so that lint fails only on new ones."""
