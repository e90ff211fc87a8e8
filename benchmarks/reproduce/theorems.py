"""The cascade paper's theorems, tried on the exact laws of small models. No study is involved."""

from dataclasses import dataclass
from itertools import combinations, compress, product
from typing import Any

import networkx as nx
import numpy as np

from netsway import Skip, cascade

TOLERANCE = 1e-9
CHAIN_LENGTHS = (3, 4, 5, 6)


@dataclass(frozen=True)
class Cases:
    outcomes: list[bool]

    def __str__(self) -> str:
        return f"{sum(self.outcomes)} of {len(self.outcomes)}"

    def __add__(self, other: "Cases") -> "Cases":
        return Cases(self.outcomes + other.outcomes)

    @property
    def verdict(self) -> str:
        return "Yes" if all(self.outcomes) else "Partly" if any(self.outcomes) else "No"


def theorems() -> dict[str, Any]:
    threes, fours = ordered_graphs(3), ordered_graphs(4)
    chains = [random_model(nx.path_graph("abcdef"[:n], nx.DiGraph), "chain") for n in CHAIN_LENGTHS]
    needed = {len(chain.graph): shortfall(chain) for chain in chains}
    overlapping = {"U1": ["a", "b"], "U2": ["b", "c"]}
    return {
        "markovian": Cases([recovered(random_model(graph, "markovian")) for graph in fours]),
        "always_on": Cases([hides_its_arcs(graph, "c") for graph in threes if graph.in_degree("c")]),
        "overlapping": Cases([has_twin(random_model(graph, overlapping)) for graph in threes]),
        "needed": needed,
        "half_needed": Cases([count >= n / 2 for n, count in needed.items()]),
        "one_per_cause": Cases([recovered(chain, known) for chain in chains for known in one_each(chain)]),
        "global": Cases([recovered(random_model(graph, "global")) for graph in threes + fours]),
        "mixed": Cases([recovered(random_model(graph, "mixed")) for graph in fours if has_triple(graph)]),
        "mixed_locally": Cases([not shortfall(random_model(graph, "mixed")) for graph in fours]),
    }


def ordered_graphs(nodes: int) -> list[nx.DiGraph]:
    """Every graph whose arcs run forward in the alphabet."""
    names = "abcd"[:nodes]
    pairs = list(combinations(names, 2))
    graphs = [nx.DiGraph(list(compress(pairs, kept))) for kept in product((0, 1), repeat=len(pairs))]
    for graph in graphs:
        graph.add_nodes_from(names)
    return graphs


def random_model(graph: nx.DiGraph, hidden: Any) -> cascade.CascadeModel:
    structure = cascade.CascadeGraph.of(graph, hidden)
    return cascade.CascadeModel(structure, np.random.default_rng(0).uniform(0.2, 0.7, structure.size))


def recovered(model: cascade.CascadeModel, known: tuple[str, ...] = ()) -> bool:
    """Whether the formulas give every parameter back from the law."""
    values = dict(zip(model.graph.names, model.values, strict=True))
    states = list(product((0, 1), repeat=len(model.graph)))
    given = {name: values[name] for name in known}
    data = cascade.CascadeData.of(model.graph, states, known=given, counts=model.law())
    try:
        estimate = cascade.ClosedForm().fit(data, np.random.default_rng(0)).estimate
    except Skip:
        return False
    return np.allclose(estimate, model.values, rtol=0, atol=TOLERANCE)


def shortfall(model: cascade.CascadeModel) -> int:
    """The number of parameters less the rank of the law's Jacobian, found without `identify`."""
    # The law is linear in each parameter, so a finite difference is exact.
    moved = model.values + 0.1 * np.eye(model.graph.size)
    jacobian = [cascade.CascadeModel(model.graph, values).law() - model.law() for values in moved]
    return model.graph.size - int(np.linalg.matrix_rank(jacobian, rtol=1e-11))


def hides_its_arcs(graph: nx.DiGraph, node: str) -> bool:
    """Whether the arcs into a node whose q is 1, and nothing else, are unidentifiable."""
    found = cascade.identify(cascade.CascadeGraph.of(graph, "markovian"), {f"q:{node}": 1.0}).parameters
    return set(found.name[~found.identified]) == {f"p:{parent}:{node}" for parent in graph.pred[node]}


def has_twin(model: cascade.CascadeModel) -> bool:
    found = cascade.find_twin(cascade.identify(model.graph), model)
    if found is None or np.allclose(found.twin.values, model.values, atol=1e-3):
        return False
    return np.allclose(found.twin.law(), model.law(), rtol=0, atol=TOLERANCE)


def one_each(chain: cascade.CascadeModel) -> list[tuple[str, ...]]:
    """Every cause's rate; every cause's first arc; every cause's second."""
    own = [[name for name in chain.graph.names if cause in name.split(":")] for cause in chain.graph.causes]
    return list(zip(*own, strict=True))


def has_triple(graph: nx.DiGraph) -> bool:
    """Whether three nodes have no path between any two."""
    return any(len(nodes) >= 3 for nodes in nx.antichains(graph))
