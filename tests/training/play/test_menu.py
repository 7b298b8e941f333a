import re

import pytest

from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.spec.registry import find_game
from chinchon_training.play.menu import Menu
from tests.recording import KICKABLE

CHINCHON = {"hands": ["2b 3b 1o 5b 4c 4e 7o", "7b 7c 7e 2c 11c 6b 12b"], "pile": "4o"}


def menu_after(name, deal, *moves):
    env = CardGameEnv(find_game(name))
    env.reset(seed=0, options={"deal": deal})
    for move in moves:
        env.step(env.action_id(move))
    return Menu(find_game(name), env.view(env.agent_selection))


DRAW = "chinchon", CHINCHON
DISCARD = *DRAW, "draw:discard"
LAY_OFF = *DISCARD, "close:7o"
RUN = "sasaki", {"hands": KICKABLE}
LEAD = *RUN, "decline"
KICK = *LEAD, "play:3"
FOLLOW = *LEAD, "play:4-4"


@pytest.mark.parametrize(
    ("position", "entries", "action"),
    [
        (DRAW, ["1", "s", "Stock", "draw:stock", "draw from the stock"], "draw:stock"),
        (DRAW, ["2", "p", "take", "4O", "4 oros", "draw:discard"], "draw:discard"),
        (DISCARD, ["4c", "d 4c", " discard:4C ", "4copas"], "discard:4c"),
        (DISCARD, ["c 7o", "close with 7o"], "close:7o"),
        (DRAW, ["robar", "mazo", "Robo del mazo", "tomar del montón"], "draw:stock"),
        (DRAW, ["pozo", "robar del pozo", "levanto", "cuatro de oros"], "draw:discard"),
        (DISCARD, ["4 de copas", "tiro el cuatro de copas"], "discard:4c"),
        (DISCARD, ["corto", "cierro con el 7 de oros"], "close:7o"),
        (LAY_OFF, ["listo", "paso"], "done"),
        (LAY_OFF, ["sí", "coloco el 6 de bastos"], "lay:6b"),
        (RUN, ["달리기"], "run"),
        (LEAD, ["9♣ 10♥ J♣", "nine, red ten, jack"], "play:9-10r-J"),
        (LAY_OFF, ["done", "stop", "no", "1"], "done"),
        (LAY_OFF, ["6b", "lay", "yes"], "lay:6b"),
        (RUN, ["run", "r", "y"], "run"),
        (RUN, ["d", "de", "n", "pass"], "decline"),
        (LEAD, ["7", "7c", "play 7"], "play:7"),
        (LEAD, ["q"], "play:Q"),
        (LEAD, ["4 4", "44", "4-4", "4C, 4S"], "play:4-4"),
        (LEAD, ["9 10 j", "j 9 10h", "910j", "9tj", "play:9-10r-J"], "play:9-10r-J"),
        (KICK, ["kick", "3 3", "yes"], "kick:3-3"),
        (FOLLOW, ["p", "pass", "1"], "pass"),
    ],
)
def test_moves_may_be_typed_loosely(position, entries, action):
    menu = menu_after(*position)
    assert [menu.choose(entry) for entry in entries] == [action] * len(entries)


@pytest.mark.parametrize("position", [DRAW, DISCARD, LAY_OFF, RUN, LEAD, KICK, FOLLOW])
def test_each_entry_is_chosen_by_its_number_and_by_its_words(position):
    menu = menu_after(*position)
    by_number = [menu.choose(str(number)) for number, _ in menu.entries]
    assert by_number == [menu.choose(words) for _, words in menu.entries]
    assert len(set(by_number)) == len(by_number)


@pytest.mark.parametrize(
    ("position", "entry", "explanation"),
    [
        (DISCARD, "7o", "Which do you mean: discard 7o or close with 7o?"),
        (DISCARD, "12c", "You do not hold that card."),
        (DISCARD, "close 2b", "You cannot do that now."),
        (DISCARD, "99", "No move has the number 99."),
        (DISCARD, "", "Type a move's number"),
        (DISCARD, "\x1b[2J", r"'\x1b[2J' is not one of your moves."),
        (DISCARD, "9" * 9999, "too long"),
        (LEAD, "pass", "Lead any combination."),
        (LEAD, "7 7", "You do not hold those cards."),
        (LEAD, "5 7", "do not go together"),
        (FOLLOW, "7", "Beat 4 4 with a higher pair or a special, or pass."),
    ],
    ids=range(11),
)
def test_a_wrong_entry_is_explained(position, entry, explanation):
    with pytest.raises(ValueError, match=re.escape(explanation)):
        menu_after(*position).choose(entry)
