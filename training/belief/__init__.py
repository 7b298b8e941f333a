"""A learnt belief about the cards that a seat has not seen."""
