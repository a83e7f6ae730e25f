"""The mock AI: a scenario in, HTTP replies and a journal out. It knows nothing of marks."""
