"""Explains a crash in one sentence, at the learner's own line. `diagnosis.py` is the way in."""
