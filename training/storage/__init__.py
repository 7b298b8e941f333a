"""What is kept on disk: checkpoints, run folders, metrics and output files."""
