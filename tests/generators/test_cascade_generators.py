import numpy as np
import pytest

from netsway import InputError
from netsway.generators.cascade import RandomCascades

CLASSES = ["markovian", "chain", "semi_markovian", "global", "mixed"]


@pytest.mark.parametrize("hidden", CLASSES)
def test_large_models_have_bounded_in_degree_and_do_not_saturate(hidden):
    sample = RandomCascades(hidden, nodes=200, samples=4_000).generate(np.random.default_rng(1))
    graph, rates = sample.data.graph, sample.data.rates
    assert max(map(len, graph.arcs_into)) <= 4
    assert not graph.on_cycle.any() and not graph.network.isolated.any() and all(graph.links_into)
    # Four standard errors outside 0.1 to 0.9.
    assert 0.08 < rates.min() and rates.max() < 0.92  # noqa: SIM300


@pytest.mark.parametrize("nodes", [6, 14])
def test_the_data_follow_the_true_model(nodes):
    sample = RandomCascades("semi_markovian", nodes, 50_000).generate(np.random.default_rng(2))
    exact = sample.truth.model.activation().to_numpy()
    assert sample.data.samples == 50_000
    assert (np.abs(sample.data.rates - exact) < 4 * np.sqrt(exact * (1 - exact) / 50_000)).all()


@pytest.mark.parametrize(
    ("known", "names", "suffices"),
    [
        ("p1", ["p:V1:V2"], False),
        ("half", ["r:U2", "r:U3"], False),
        ("q1", ["q:U1:V1", "q:U2:V2", "q:U3:V3"], True),
        ("p1_q2", ["p:V1:V2", "q:U1:V2", "q:U2:V3", "q:U3:V4"], True),
    ],
)
def test_known_sets(known, names, suffices):
    sample = RandomCascades("chain", nodes=4, known=known).generate(np.random.default_rng(3))
    truth = sample.truth.model.parameters.set_index("name").value
    assert sample.data.known == truth[names].to_dict()
    assert sample.truth.identified.all() == suffices


@pytest.mark.parametrize(
    "settings",
    [
        {"nodes": 1},
        {"known": "r"},
        {"low": 0.8},
        {"strength": 1},
        {"density": 2},
        {"hidden": "chains"},
        {"hidden": "chain", "known": "q"},
    ],
)
def test_impossible_settings_are_refused(settings):
    with pytest.raises(InputError):
        RandomCascades(**settings)
