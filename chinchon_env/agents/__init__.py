"""What an agent is, how one is found by name, and the loop that lets agents move."""
