"""Sasaki (44A), the Korean climbing game with hidden partners."""

from chinchon_env.core.determinization import Determinizer
from chinchon_env.core.kernels import Engine
from chinchon_env.core.search import SearchPlan
from chinchon_env.spec.game import Game

from . import (
    actions,
    deal,
    determinization,
    hidden,
    observation,
    reconstruction,
    rules,
    scoring,
    view,
)
from .bots import expert, greedy
from .figures import FIGURES
from .options import SasakiOptions, configure
from .state import DTYPE

GAME = Game(
    name="sasaki",
    options=SasakiOptions,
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
    ),
    observation=observation.OBSERVATION,
    state=observation.STATE,
    view=view.view,
    ui=f"{__name__}.ui",
    set_deal=deal.set_deal,
    reconstruct=reconstruction.reconstruct,
    baselines={"greedy": greedy.greedy, "expert": expert.expert},
    search=SearchPlan(expert.shortlist, hidden.redeal, expert.expert, budget=128),
    history_length=200,
    asked_together=("run", "stop"),
    determinizer=Determinizer(determinization.complete, determinization.deal),
    figures=FIGURES,
    teams=scoring.red_seats,
)
