"""What every compiled engine is made of: the compiler's set-up, bits, chance and the loops."""
