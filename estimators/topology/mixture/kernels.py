"""Fitting one group to weighted traces, and scoring all traces under it. See `family` for the model."""

import math

import numpy as np

from netsway.estimators.topology.mixture.evidence import LATER, MOST_SURPRISE, Cases, Shared
from netsway.estimators.topology.mixture.family import Family, kernel, premium, select

LEAST_SUPPORT = 1.5
"""The adoptions that a node or an arc needs in a group to be considered."""
PLAUSIBLE = 0.2
"""An arc is plausible if its source is active at least this share as often as its target."""
LEAST_COST = 1.0
MISFIT = 0.015
"""What an arc must gain for each adoption that it could explain, lest much data turn any misfit into arcs."""
GAIN, COST, LEAK, CONSIDERED, KEPT = range(5)


@kernel
def fit_nodes(
    cases: Cases, shared: Shared, weight: np.ndarray, known: np.ndarray, arc_cost: float, leak: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's best causes in the traces of the given weights, were it a member.

    Returns rows by node (the log likelihood gained, the cost of the parameters, the leak, and the numbers of
    plausible arcs considered and kept), and each arc's strength. The log odds against a plausible arc into a
    `known` node are `arc_cost`. A `leak` above 0 is given to the known nodes, and the others are passed over.
    """
    first, trace, starts, arc, kind, first_arc, source, _ = cases
    n, total = len(first) - 1, 0.0
    for share in weight:
        total += share
    active, most_cases, most_slots, most_arcs = np.zeros(n), 0, 0, 0
    for node in range(n):
        adoptions = 0.0
        for case in range(first[node], first[node + 1]):
            adoptions += weight[trace[case]]
        active[node] = adoptions
        most_cases = max(most_cases, first[node + 1] - first[node])
        most_slots = max(most_slots, starts[first[node + 1]] - starts[first[node]])
        most_arcs = max(most_arcs, first_arc[node + 1] - first_arc[node])
    summary, strength = np.zeros(5 * n).reshape(5, n), np.zeros(len(source))
    # By arc into the node at hand.
    earlier, later, pace = np.zeros(most_arcs), np.zeros(most_arcs), np.zeros(most_arcs)
    log_timing = np.zeros(len(shared.timing))
    for each in range(LATER + 1, len(log_timing)):
        log_timing[each] = math.log(shared.timing[each])
    own_weight, chance, timing = np.zeros(most_cases), np.zeros(most_cases), np.zeros(most_slots)
    cause_of, cause = np.zeros(most_arcs, np.int64), np.zeros(most_slots, np.int64)
    own_case, own_starts = np.zeros(most_cases, np.int64), np.zeros(most_cases + 1, np.int64)

    for node in range(n):
        if active[node] < LEAST_SUPPORT or (leak > 0 and not known[node]):
            continue
        size, begin, sources = 0, first_arc[node], source[first_arc[node] : first_arc[node + 1]]
        for each in range(len(sources)):
            earlier[each] = later[each] = pace[each] = cause_of[each] = 0
        for case in range(first[node], first[node + 1]):
            own_case[size] = case
            size += weight[trace[case]] > 0
        for place in range(size):
            case = own_case[place]
            own_weight[place], chance[place] = weight[trace[case]], shared.chance[case]
            for slot in range(starts[case], starts[case + 1]):
                each = arc[slot] - begin
                later[each] += own_weight[place] * (kind[slot] == LATER)
                earlier[each] += own_weight[place] * (kind[slot] != LATER)
                pace[each] += own_weight[place] * log_timing[kind[slot]]

        # The more in-neighbours are about, the likelier it is that one of them fits by chance.
        causes, rivals = 1, 0.0
        for each in range(len(sources)):
            rivals += min(active[sources[each]] / active[node], 1.0)
            if earlier[each] >= LEAST_SUPPORT:
                cause_of[each] = causes
                causes += 1
        trials, failures, cost, p = np.zeros(causes), np.zeros(causes), np.zeros(causes), np.zeros(causes)
        scale = np.zeros(causes)
        trials[0], failures[0] = total, total - active[node]
        p[0] = leak if leak > 0 else 0.3 * active[node] / total
        for each in range(len(sources)):
            j, seen = cause_of[each], active[sources[each]]
            if j:
                trials[j], failures[j] = seen - later[each], seen - later[each] - earlier[each]
                p[j] = 0.5 * earlier[each] / trials[j]
                favoured = known[node] and seen >= PLAUSIBLE * active[node]
                odds = arc_cost if favoured else math.log1p(rivals)
                cost[j] = max(0.5 * math.log1p(seen) + odds + MISFIT * earlier[each], LEAST_COST)
                # An order that is the rule in this group is no sign of influence here. Nor are delays a sign
                # against an arc that is always slow.
                surprise = min(1 + later[each] / (earlier[each] + 1), MOST_SURPRISE)
                scale[j] = surprise * math.exp(max(-pace[each] / earlier[each], 0.0))

        slots = 0
        for place in range(size):
            for slot in range(starts[own_case[place]], starts[own_case[place] + 1]):
                j = cause_of[arc[slot] - begin]
                if kind[slot] != LATER and j:
                    cause[slots], timing[slots] = j, scale[j] * shared.timing[kind[slot]]
                    slots += 1
            own_starts[place + 1] = slots
        by_cause = trials, failures, cost, np.zeros(causes)
        family = Family(own_weight[:size], chance, own_starts, cause, timing, *by_cause, leak == 0)

        summary[GAIN, node] = select(family, p)
        summary[COST, node], summary[LEAK, node] = 0.5 * math.log1p(p[0] * total) * (leak == 0), p[0]
        for each in range(len(sources)):
            j, plausible = cause_of[each], active[sources[each]] >= PLAUSIBLE * active[node]
            if j:
                strength[begin + each] = p[j]
                summary[COST, node] += cost[j] * (p[j] > 0)
                summary[CONSIDERED, node] += plausible
                summary[KEPT, node] += plausible and p[j] > 0
    return summary, strength


@kernel
def log_ratios(
    cases: Cases,
    shared: Shared,
    group: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    weight: np.ndarray,
    background: np.ndarray,
    caused: np.ndarray,
) -> np.ndarray:
    """Each trace's log likelihood ratio under a group's members, leaks, arcs and strengths.

    Given a `background` by case, it instead takes from that what the group explains in the traces of the
    given weights, and adds the arcs' successes to `caused`, by kind of delay.
    """
    first, trace, starts, arc, kind, _, source, surprise = cases
    members, leaks, arcs, strengths = group
    attributing = len(background) > 0
    ratio, strength, spared = np.zeros(len(weight)), np.zeros(len(source)), np.zeros(len(first) - 1)
    for j in range(len(arcs)):
        strength[arcs[j]] = strengths[j]
        spared[source[arcs[j]]] += math.log1p(-strengths[j])
    # First as if every cause had failed. The cases then take that back for the nodes that did adopt.
    everywhere = 0.0
    for leak in leaks:
        everywhere += math.log1p(-leak)
    for each in range(len(ratio)):
        ratio[each] = everywhere
    for node in range(0 if attributing else len(spared)):
        if spared[node]:
            for case in range(first[node], first[node + 1]):
                ratio[trace[case]] += spared[node]

    for j in range(len(members)):
        for case in range(first[members[j]], first[members[j] + 1]):
            share = weight[trace[case]]
            if share == 0:
                continue
            chance, failed = shared.chance[case], 1 - leaks[j]
            miss, extra = (1 - chance) * failed, 0.0
            for slot in range(starts[case], starts[case + 1]):
                p = strength[arc[slot]]
                failed *= 1 - p
                if p > 0 and kind[slot] != LATER:
                    miss *= 1 - p
                    # Groups are compared with one another here, so they must agree on what is surprising.
                    extra += premium(p, surprise[arc[slot]] * shared.timing[kind[slot]])
            likelihood = 1 - miss + miss * extra
            if attributing:
                background[case] -= share * (1 - chance / likelihood)
                for slot in range(starts[case], starts[case + 1]):
                    p, timing = strength[arc[slot]], surprise[arc[slot]] * shared.timing[kind[slot]]
                    if kind[slot] != LATER:
                        caused[kind[slot]] += share * (p + miss * premium(p, timing)) / likelihood
            else:
                ratio[trace[case]] += math.log(likelihood / (chance * max(failed, 1e-250)))
    return ratio
