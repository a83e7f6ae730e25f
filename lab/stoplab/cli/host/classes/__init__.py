"""The subcommands of `lab class`, grouped by subject."""
