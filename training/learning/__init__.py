"""Training. Read `trainer`, `learner`, `collector` and an algorithm, in that order."""
