"""The games' own words for cards and moves, wherever they are typed."""

import pytest

from chinchon_env.games.chinchon.words import WORDS as CHINCHON
from chinchon_env.games.sasaki.words import WORDS as SASAKI
from tests.playing import start
from tests.recording import KICKABLE


@pytest.mark.parametrize(
    ("words", "text", "meant"),
    [
        (CHINCHON, "Sota de Oros, as de oros; 1oros 10 de oros", "10o 1o 1o 10o"),
        (CHINCHON, "el rey de bastos caballo copa 7 E siete de espadas", "12b 11c 7e 7e"),
        (CHINCHON, "king of cups, 3 of swords, ace of clubs, 2coins", "12c 3e 1b 2o"),
        (CHINCHON, "comodín, joker 2, J1, comodin 1 de oros", "joker j2 j1 joker 1o"),
        (CHINCHON, "¡Corto con el 4 de copas!", "close 4c"),
        (CHINCHON, "tomar del montón", "draw stock"),
        (CHINCHON, "reyes 7 close", "reyes 7 close"),
        (SASAKI, "10♥ 3♠️ A♧ 10 ♦ t♢", "10h 3s ac 10d 10d"),
        (SASAKI, "♥10 ♠3 7 ♦K", "10h 3s 7 kd"),
        (SASAKI, "3♥4♠5♦", "3h 4s 5d"),
        (SASAKI, "♥10♠3", "10h 3s"),
        (SASAKI, "queen of spades, ten of hearts, 9 red ten, 10 black", "qs 10h 9 10r 10b"),
        (SASAKI, "red 10 black 10", "10r 10b"),
        (SASAKI, "10 red 10 black", "10r 10b"),
        (SASAKI, "하트 10 스페이드 3", "10h 3s"),
        (SASAKI, "차다 kick ♥7 stab 10 red", "kick kick 7h stab 10r"),
    ],
)
def test_words_are_respelt(words, text, meant):
    assert words.read(text) == meant.split()


def test_a_chosen_deal_takes_them():
    hands = [
        "as de oros, sota de oros, comodín comodín 2c 3 copas 4copas",
        ["rey de bastos", *["1b", "2b", "3b", "4b", "5b", "6b"]],
    ]
    table = start("chinchon", deal={"hands": hands, "pile": "7 de espadas"}, deck=50)
    assert table.hands[0] == ["1o", "10o", "2c", "3c", "4c", "j1", "j2"]
    assert (table.hands[1][-1], table.view()["pile"]) == ("12b", ["7e"])
    signs = [hand.translate(str.maketrans("CSDH", "♣♠♦♥")) for hand in KICKABLE]
    assert (
        start("sasaki", deal={"hands": signs}).hands
        == start("sasaki", deal={"hands": KICKABLE}).hands
    )
