"""A module for each subcommand, whose ``run`` takes the options and returns the exit status."""
