"""The `cascade` task: its checker, simulator, estimators, generators and `fit`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from case import Case, Work, command, fitting

from netsway import Network, cascade
from netsway.generators.cascade import RandomCascades
from netsway.generators.graphs import barabasi_albert

CLASSES = ("markovian", "chain", "semi_markovian", "global", "mixed")


def drawn(hidden: str, nodes: int, samples: int = 5_000) -> cascade.CascadeData:
    return RandomCascades(hidden, nodes, samples).generate(np.random.default_rng(7)).data


def hubs(n: int) -> cascade.CascadeData:
    """Arcs run from newcomers to older nodes, so that hubs have many parents."""
    rng = np.random.default_rng(7)
    older, newer = np.sort(barabasi_albert(n, 2, rng).ties, axis=0)
    return weak_arcs(Network.from_indices(n, newer, older, directed=True), rng)


def dense(arcs: int) -> cascade.CascadeData:
    n = round((2 * arcs) ** 0.5)
    return weak_arcs(Network.from_indices(n, *np.triu_indices(n, 1), directed=True), np.random.default_rng(7))


def weak_arcs(network: Network, rng: np.random.Generator) -> cascade.CascadeData:
    graph = cascade.CascadeGraph.of(network, "markovian")
    values = rng.uniform(0.1, 0.7, graph.size) / np.bincount(graph.acts_on)[graph.acts_on] ** 0.8
    return cascade.CascadeData.of(graph, cascade.CascadeModel(graph, values).sample(5_000, rng))


def identifying(nodes: int, _: Path) -> Work:
    graphs = [RandomCascades(hidden, nodes).model(np.random.default_rng(7)).graph for hidden in CLASSES]
    return lambda: [cascade.identify(graph) for graph in graphs]


def simulating(n: int, _: Path) -> Work:
    network = Network.of(barabasi_albert(n, 5, np.random.default_rng(7)), directed=True)
    weighted = replace(network, adjacency=(network.adjacency / network.adjacency.sum(axis=0)).tocsr())
    return lambda: cascade.CascadeModel.from_weights(weighted).spread(range(100, 110), 10_000, rng=1)


def generating(nodes: int, _: Path) -> Work:
    return lambda: [drawn(hidden, nodes) for hidden in CLASSES]


def fit_command(nodes: int, folder: Path) -> Work:
    model = RandomCascades("markovian", nodes).model(np.random.default_rng(7))
    model.graph.network.edge_table().to_csv(folder / "edges.csv", index=False)
    states = pd.DataFrame(model.sample(5_000, 7).astype(int), columns=model.graph.labels)
    states.to_csv(folder / "states.csv", index=False)
    files = "--network", "edges.csv", "--states", "states.csv"
    return command(folder, "fit", "cascade", *files, "--hidden", "markovian")


MLE = cascade.Mle()
OTHERS = cascade.ClosedForm(), cascade.IgnoreHidden(), cascade.Independent()
CASES = [
    Case("`mle`", "nodes, with hubs", 20, fitting(hubs, MLE)),
    Case("`mle`", "arcs, every pair tied", 50, fitting(dense, MLE)),
    Case("`mle`", "nodes in a chain", 10, fitting(lambda n: drawn("chain", n), MLE)),
    Case("`mle`", "cascades, 40 nodes, `mixed`", 10_000, fitting(lambda n: drawn("mixed", 40, n), MLE)),
    Case(
        "`bayes`",
        "cascades, 3 nodes",
        5_000,
        fitting(lambda n: drawn("markovian", 3, n), cascade.Bayes(100, 100)),
    ),
    Case(
        "`closed_form`, `ignore_hidden` and `independent`",
        "nodes, `global`",
        20,
        fitting(lambda n: drawn("global", n), *OTHERS),
    ),
    Case("`identify`", "nodes, each of five classes", 500, identifying),
    Case("`spread`, 10,000 runs", "nodes, with hubs", 10_000, simulating),
    Case("the five generators", "nodes, 5,000 cascades", 200, generating),
    Case("`fit cascade`", "nodes, 5,000 cascades", 20, fit_command),
]
