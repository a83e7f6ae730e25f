"""The code that runs inside a workspace. It edits files, runs programs and calls the lab."""
