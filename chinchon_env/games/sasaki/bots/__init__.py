"""Sasaki's baselines."""
