"""`lab class` and its subcommands."""
