"""The commands that a learner types inside a workspace."""
