"""Results as text, CSV and web pages."""
