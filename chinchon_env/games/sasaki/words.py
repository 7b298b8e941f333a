"""What Sasaki's players call its cards and moves, in Korean, Japanese and English."""

import re

from chinchon_env.spec.words import Words

_RANKS = {
    "3": "three",
    "4": "four",
    "5": "five",
    "6": "six",
    "7": "seven",
    "8": "eight",
    "9": "nine",
    "10": "ten",
    "j": "jack",
    "q": "queen",
    "k": "king",
    "a": "ace",
}
_SIGNS = {"c": "♣♧", "s": "♠♤", "d": "♦♢", "h": "♥♡"}
_SUITS = {
    "clubs": "club 클로버 클럽 クラブ",
    "spades": "spade 스페이드 スペード",
    "diamonds": "diamond 다이아 다이아몬드 ダイヤ",
    "hearts": "heart 하트 ハート",
    "red": "빨간 붉은",
    "black": "검은",
}
_MOVES = {
    "run": "달리기 달리다 走る",
    "stop": "멎는 멎다 止める",
    "kick": "chada jata 차다 자다 蹴る 寝る",
    "stab": "kkojda kkota 꽂다 꼬타 刺す",
    "pass": "패스 パス",
}
_RANK = "10|[3-9tjqka]"
_SUIT = "|".join(
    [*(f"[{signs}]" for signs in _SIGNS.values()), "(?:club|spade|diamond|heart)s?", "red", "black"]
)
_LETTERS = {sign: letter for letter, signs in _SIGNS.items() for sign in signs}


def _card(found: re.Match[str]) -> str:
    rank, suit = found["rank"] or found["late_rank"], found["suit"] or found["early_suit"]
    return f" {rank}{_LETTERS.get(suit, suit[0])} "


# A suit may come after its rank or before it. One between two ranks is the first one's, unless it
# is joined to the second alone or is a colour before a ten: "7 ♥10", "9 red 10".
_CARD = (
    rf"(?<![a-z])(?P<rank>{_RANK})(?! [^ a-z0-9][0-9a-z])(?!(?<!10) (?:red|black) 10)"
    rf" ?(?P<suit>{_SUIT})"
    rf"|(?<![a-z])(?P<early_suit>{_SUIT}) ?(?P<late_rank>{_RANK})(?![a-z])"
)
WORDS = Words(_RANKS | _SUITS | _MOVES, {_CARD: _card, r"\bt([cdhsrb])\b": r"10\1"})
