"""The commands that are typed on the machine that runs the lab."""
