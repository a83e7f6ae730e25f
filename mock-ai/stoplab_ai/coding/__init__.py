"""The coding model: it plays the intents of a rule with whichever tools a coding agent offers."""
