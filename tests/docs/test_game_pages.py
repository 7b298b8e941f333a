"""The game pages say what the code does."""

import re

import pytest

from docs.generate import PAGES, with_fresh_tables
from tests.playing import GAMES, start


def page(game):
    return PAGES[game].read_text("utf-8")


@pytest.mark.parametrize("game", GAMES)
def test_the_tables_are_not_stale(game):
    tables = re.findall(r"<!-- generated: (\w+) -->", page(game))
    assert set(tables) >= {"options", "actions", "observation", "state"}
    assert page(game) == with_fresh_tables(page(game), game), "run python docs/generate.py"


@pytest.mark.parametrize("game", GAMES)
def test_every_key_of_the_view_is_documented(game):
    section = page(game).partition("\n## View")[2].partition("\n## ")[0]
    first_column = "".join(re.findall(r"^\|(.*?)\|", section, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_column)) == set(start(game).view())


@pytest.mark.parametrize("game", GAMES)
def test_the_examples_run_and_their_assertions_hold(game):
    examples = re.findall(r"```python\n(.*?)```", page(game), re.DOTALL)
    assert any("assert" in example for example in examples)
    exec("\n".join(examples), {})


def test_the_table_of_the_config_is_not_stale():
    assert page("training") == with_fresh_tables(page("training"), "training")


def test_both_pages_have_the_same_sections():
    one, other = (re.findall(r"^## .*", page(game), re.MULTILINE) for game in GAMES)
    assert one == other
