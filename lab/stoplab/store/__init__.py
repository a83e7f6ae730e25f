"""What the lab keeps: people, their attempts and their progress."""
