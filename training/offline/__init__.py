"""Data sets for offline learning."""
