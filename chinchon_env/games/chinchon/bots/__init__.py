"""Chinchón's baselines."""
