"""Search on top of any trained policy."""
