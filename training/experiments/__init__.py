"""What is built on both training and evaluation."""
