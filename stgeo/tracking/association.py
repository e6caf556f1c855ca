"""Data association for all dates together: score pairs, assign, fit the motion model, and again."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from ..config.kinds import Kind
from ..core.runner import Runner
from ..geometry.projection import Ground
from ..presence.detections import Detections, Limits
from ..presence.likelihoods import DOUBTFUL_LINK
from ..presence.views import Views
from .assignment import assign, probabilities, shortcuts
from .descriptors import Descriptors
from .learning import first_model, fitted_model
from .limits import derived_limits
from .pairs import Links, Pairings
from .pattern import pattern_of
from .search import STAGE, Search

# The first round assumes a model of motion, and each later one fits it to the links so far. In a
# crowd that drifts, it takes up to six to find the flow, but three have found the pairs.
FITTING_ROUNDS, SEARCHING_ROUNDS = 6, 3
# The rounds end once one adds no more likely links than this share of all, plus this number.
SETTLED_SHARE, SETTLED_LINKS = 0.02, 2
# The first model is only assumed, so pairs that score this low still go into the next.
PLAUSIBLE_LINK = -2.0


def associate(
    seen: Detections,
    shapes: Descriptors,
    kind: Kind,
    ground: Ground,
    given: Limits,
    runner: Runner,
    views: Views | None = None,
) -> tuple[Links, Pairings, Limits]:
    """The links, all pairs that could be links, and the limits, derived where not `given`."""
    pattern = pattern_of(seen, shapes)
    model = replace(first_model(seen, shapes, kind, views), flow=pattern.velocity)
    search = Search(model, ground, given, given, _in_round(runner, 0))
    pairs = search.extended(Pairings.none())
    links = pairs[assign(*pairs.ends, pairs.score - PLAUSIBLE_LINK)]
    for turn in range(1, FITTING_ROUNDS):
        model = fitted_model(search.model, links)
        limits = derived_limits(model, links, given)
        search = Search(model, ground, given, limits, _in_round(runner, turn))
        pairs = search.extended(pairs) if turn < SEARCHING_ROUNDS else search.reviewed(pairs)
        is_link = assign(*pairs.ends, pairs.score)
        earlier, links = links, pairs[is_link]
        is_new = ~np.isin(links.keys(len(seen)), earlier.keys(len(seen)))
        added = np.sum(is_new & (expit(links.score) > DOUBTFUL_LINK))
        if turn + 1 >= SEARCHING_ROUNDS and added <= SETTLED_SHARE * len(links) + SETTLED_LINKS:
            break
    if len(passing := shortcuts(pairs, is_link, seen.date)):
        pairs = pairs[np.delete(np.arange(len(pairs)), passing)]
        is_link = assign(*pairs.ends, pairs.score)
    links = pairs[is_link]
    # Rival links are one doubt. Lookalikes that all take the wrong neighbour agree with each other,
    # and a newcomer in an object's place has no rival, so those doubts are weighed apart.
    chances = [
        probabilities(*pairs.ends, pairs.score)[is_link],
        pattern.probability[links.source],
        search.model.against_replacement(links),
        search.model.against_recurrence(links),
    ]
    return Links(*links.ends, np.min(chances, axis=0)), pairs[pairs.score > 0], search.limits


def _in_round(runner: Runner, turn: int) -> Runner:
    """The many short tasks of a round show as one stage, and can still be cancelled."""
    return replace(runner, progress=lambda *_: runner.report(turn / FITTING_ROUNDS, STAGE))
