"""What runs inside a workspace: work on the learner's files, their runs, and calls to the lab."""
