"""The rules of each game. No game imports another."""
