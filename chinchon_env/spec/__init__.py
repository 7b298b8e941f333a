"""What a game provides, and how games are found by name."""
