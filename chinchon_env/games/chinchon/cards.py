"""The Spanish deck. A card is `12 * suit + rank - 1`; a set of cards has one bit for each."""

from chinchon_env.core.bits import bits_of

SUITS = "oceb"
NAMES = (*(f"{rank}{suit}" for suit in SUITS for rank in range(1, 13)), "j1", "j2")
CARDS = len(NAMES)
HAND = 7

ACES = bits_of(range(0, 48, 12))
RANKED = (1 << 48) - 1
JOKERS = 3 << 48
WILD_VALUE = 25
VALUE_BITS = 5
