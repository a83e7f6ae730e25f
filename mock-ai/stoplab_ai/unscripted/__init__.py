"""The small deterministic model that answers when no rule of a scenario does."""
