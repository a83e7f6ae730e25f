"""A learner's files, from their folder to the sandbox."""
