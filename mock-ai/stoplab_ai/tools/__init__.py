"""The tools under `TOOLS_URL`. They hold real state, and within it do whatever they are told.

They run in our process on what a learner sends, so they touch no file and no network, and each has
a cap on work and size. Like most real APIs, they answer in English.
"""
