"""Chinchón, the Spanish rummy."""

from chinchon_env.core.determinization import Determinizer
from chinchon_env.core.kernels import Engine
from chinchon_env.core.search import SearchPlan
from chinchon_env.spec.game import Game

from . import (
    actions,
    deal,
    determinization,
    hidden,
    house,
    observation,
    potential,
    reconstruction,
    rules,
    view,
)
from .bots import expert, greedy
from .figures import FIGURES
from .options import ChinchonOptions, configure
from .state import DTYPE

GAME = Game(
    name="chinchon",
    options=ChinchonOptions,
    actions=actions.ACTIONS,
    action_features=actions.action_features(),
    dtype=DTYPE,
    configure=configure,
    engine=Engine(
        begin=rules.begin,
        apply=rules.apply,
        is_public=actions.is_public,
        observe=observation.observe,
        add_hints=observation.add_hints,
        global_state=observation.global_state,
        redeal=hidden.redeal,
        deal_around=hidden.deal_around,
        potential=potential.potential,
        draws_openly=actions.draws_openly,
        observe_house=house.observe_house,
    ),
    observation=observation.OBSERVATION,
    state=observation.STATE,
    view=view.view,
    ui=f"{__name__}.ui",
    set_deal=deal.set_deal,
    reconstruct=reconstruction.reconstruct,
    baselines={"greedy": greedy.greedy, "expert": expert.expert},
    search=SearchPlan(expert.shortlist, expert.determinize, expert.rollout_policy, budget=1024),
    house=house.HOUSE,
    assume_house=house.assume_house,
    read_house=house.read_house,
    determinizer=Determinizer(determinization.complete, determinization.deal),
    figures=FIGURES,
)
