"""Takes stored attempts to the graders, and stores the results. It knows nothing of classes."""
