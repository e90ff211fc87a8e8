"""The search for the number of groups: EM between rounds of deleting, merging and splitting."""

import copy
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from netsway.estimators.topology.mixture.evidence import Evidence
from netsway.estimators.topology.mixture.model import Group, Model

FIRST_GROUPS = 20
FEWEST_TRACES = 5
MOST_ROUNDS, QUIET_ROUNDS = 15, 2
PARTNERS = 2
MOST_CROSSING = 0.05
CLUSTER_STEPS, SPLIT_STEPS = 5, 3
DOUBTFUL_BACKGROUND = 0.25


def search(evidence: Evidence, most_groups: int, timed: bool, rng: np.random.Generator) -> Model:
    model, features = Model(evidence), evidence.features()
    model.start(_clusters(features, min(FIRST_GROUPS, most_groups, 1 + model.traces // FEWEST_TRACES), rng))
    _improve(model, features, most_groups, rng)
    model.finish(timed)
    if model.background < DOUBTFUL_BACKGROUND:
        return model
    # A large cascade passes for a popular item, and EM does not leave that explanation once it has it.
    labels = model.membership.argmax(axis=0)
    starts = [labels, 0 * labels] if len(model.groups) > 1 else [labels]
    rival = max((_from_faint_background(evidence, start, timed) for start in starts), key=Model.score)
    if rival.score() <= model.score():
        return model
    regrouped = copy.copy(rival)
    regrouped.timed = False
    _improve(regrouped, features, most_groups, rng)
    regrouped.finish(timed)
    return max(rival, regrouped, key=Model.score)


def _from_faint_background(evidence: Evidence, labels: np.ndarray, timed: bool) -> Model:
    model = Model(evidence, faint=True)
    model.start(labels)
    model.step()
    model.finish(timed)
    return model


def _improve(model: Model, features: sparse.csr_array, most_groups: int, rng: np.random.Generator) -> None:
    quiet = 0
    for number in range(MOST_ROUNDS):
        model.step()
        model.step()
        before = list(model.groups)
        _delete(model)
        _merge(model, features)
        # Splits are dear, and are tried early only if the start seems to have had too few groups.
        if number or len(model.groups) > 0.8 * len(before):
            _split(model, features, most_groups, rng)
        quiet = quiet + 1 if model.groups == before else 0
        if quiet == QUIET_ROUNDS:
            break
    _separate(model, most_groups)


def _delete(model: Model) -> None:
    for group in [model.groups[place] for place in np.argsort(model.shares)]:
        if len(model.groups) > 1 and (change := model.propose([group], [])).gain > 0:
            model.apply(change)


def _merge(model: Model, features: sparse.csr_array) -> None:
    for pair in _similar_pairs(model, features):
        if all(group in model.groups for group in pair):
            change = model.propose(pair, [model.weight(pair[0]) + model.weight(pair[1])])
            if change.gain > 0:
                model.apply(change)


def _similar_pairs(model: Model, features: sparse.csr_array) -> Iterator[list[Group]]:
    """Each group with those most like it, the closest pairs first."""
    groups, centres = list(model.groups), sparse.csr_array(model.weights) @ features
    products = (centres @ centres.T).toarray()
    lengths = np.sqrt(products.diagonal()) + 1e-12
    similarity = products / np.outer(lengths, lengths) - 2 * np.eye(len(groups))
    nearest = np.argsort(-similarity)[:, : min(PARTNERS, len(groups) - 1)]
    pairs = {(min(one, other), max(one, other)) for one, others in enumerate(nearest) for other in others}
    for one, other in sorted(pairs, key=lambda pair: (-similarity[pair], pair)):
        yield [groups[one], groups[other]]


def _split(model: Model, features: sparse.csr_array, most_groups: int, rng: np.random.Generator) -> None:
    for group in list(model.groups):
        weight = model.weight(group)
        own = np.flatnonzero(weight > 0.3)
        if len(own) < 2 * FEWEST_TRACES or len(model.groups) >= most_groups:
            continue
        side = np.full(model.traces, 0.5)
        side[own] = _clusters(features[own], 2, rng)
        if (change := model.propose([group], [weight * side, weight * (1 - side)], SPLIT_STEPS)).gain > 0:
            model.apply(change)


def _separate(model: Model, most_groups: int) -> None:
    """Parts a group whose arcs fall into pieces that traces do not cross.

    The likelihood can hardly tell such a group from its pieces, and the cost of naming members then favours
    the whole. As in PSC, a group should be connected.
    """
    for group in list(model.groups):
        weights = _by_piece(model, group)
        if 1 < len(weights) <= most_groups + 1 - len(model.groups):
            change = model.propose([group], weights, SPLIT_STEPS)
            if change.likelihood_gain > 0:
                model.apply(change)


def _by_piece(model: Model, group: Group) -> list[np.ndarray]:
    """The traces' weights in each piece that is home to enough of them; none if traces cross the pieces."""
    evidence, weight = model.evidence, model.weight(group)
    n, ends = len(evidence.data.network), tuple(end[group.arcs] for end in evidence.data.arcs)
    _, piece = connected_components(sparse.csr_array((group.strengths, ends), (n, n)), directed=False)
    large = np.bincount(piece) > 2
    if large.sum() < 2:
        return []
    cases = large[piece[evidence.node]] & (weight[evidence.cases.trace] > 0)
    cells = evidence.cases.trace[cases], piece[evidence.node[cases]]
    adopters = sparse.csr_array((np.ones(cases.sum()), cells), (model.traces, n))
    inside = adopters.sum(axis=1)
    if weight @ (inside - adopters.max(axis=1).toarray()) >= MOST_CROSSING * (weight @ inside):
        return []
    home = np.where(inside > 0, adopters.argmax(axis=1), -1)
    homes = np.flatnonzero(np.bincount(home[home >= 0], weight[home >= 0]) >= 2 * FEWEST_TRACES)
    homeless = ~np.isin(home, homes)
    return [weight * ((home == each) + homeless / len(homes)) for each in homes]


def _clusters(features: sparse.csr_array, count: int, rng: np.random.Generator) -> np.ndarray:
    """Spherical k-means on rows of unit length, from seeds that are drawn far apart."""
    rows, transposed = features.shape[0], features.T
    similarity, nearest = np.zeros((rows, count)), np.zeros(rows)
    for cluster in range(count):
        distance = np.maximum(1 - nearest, 1e-9) ** 2
        seed = rng.choice(rows, p=distance / distance.sum())
        cells, centre = slice(*features.indptr[seed : seed + 2]), np.zeros(features.shape[1])
        centre[features.indices[cells]] = features.data[cells]
        similarity[:, cluster] = features @ centre
        nearest = np.maximum(nearest, similarity[:, cluster])
    for _ in range(CLUSTER_STEPS):
        own = np.eye(count)[np.argmax(similarity + 1e-9 * rng.random(similarity.shape), axis=1)]
        centres = transposed @ own
        # A row is left out of its own centre, or a long row would never leave the cluster it fell into.
        products = features @ centres
        squares = (centres**2).sum(axis=0) - own * (2 * products - 1)
        similarity = (products - own) / np.sqrt(np.maximum(squares, 1e-6))
    return np.argmax(similarity, axis=1)
