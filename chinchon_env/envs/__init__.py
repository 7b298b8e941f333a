"""The simulator in the forms that RL libraries take."""
