"""The data that the lab and a workspace's `lab` command send to each other."""
