"""The grader: a module, files and a seed in, a report out. It knows nothing of people."""
