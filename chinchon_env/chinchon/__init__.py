"""Chinchón, the Spanish rummy."""

from ..core.bots import Search
from ..core.kernels import Engine
from ..game import Game
from . import (
    actions,
    deal,
    expert,
    greedy,
    hidden,
    observation,
    recall,
    rules,
    scoring,
    state,
    view,
)
from .options import ChinchonOptions
from .presenter import PRESENTER

GAME = Game(
    name="chinchon",
    options=ChinchonOptions,
    actions=actions.ACTIONS,
    action_features=actions.action_features(),
    dtype=state.DTYPE,
    configure=state.configure,
    engine=Engine(
        begin=rules.begin,
        apply=rules.apply,
        is_public=actions.is_public,
        observe=observation.observe,
        reveal=observation.reveal,
        redeal=hidden.redeal,
        prospects=scoring.prospects,
    ),
    observation=observation.OBSERVATION,
    state=observation.STATE,
    view=view.view,
    presenter=PRESENTER,
    set_deal=deal.set_deal,
    recall=recall.recall,
    baselines={"greedy": greedy.greedy, "expert": expert.expert},
    search=Search(expert.shortlist, expert.imagine, expert.playout, budget=1024),
    figures=state.FIGURES,
)
