"""Says how the lab is: its health, its status for the owner, and its metrics."""
