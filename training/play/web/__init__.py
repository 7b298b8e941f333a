"""`play --web`: tables in the browser."""
