"""Scoring agents against each other, with intervals that can be published."""
