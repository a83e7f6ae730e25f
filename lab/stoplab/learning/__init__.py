"""One learner's progress, answers and runs in a module."""
