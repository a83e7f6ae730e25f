"""What happens in a learner's workspace: their files, their runs, and calls to the lab."""
