"""The mock AI answers as a scenario says, and keeps a journal. It knows nothing of marks."""
