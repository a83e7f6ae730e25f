"""The tools under `TOOLS_URL`. They hold real state, and change it in any way they are told to.

They run in our process on what a learner sends, so they touch no file and no network, and each has
a cap on work and size. Like most real APIs, they answer in English.
"""
