"""People at the table: playing, asking for advice, and stepping through records."""
