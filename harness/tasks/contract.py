"""What the harness needs from a task."""

import importlib
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

    from netsway.generators.contract import Sample
    from netsway.harness.analysis.metric import Metric
    from netsway.harness.report.section import Section
    from netsway.harness.study import Study


class Score(NamedTuple):
    """What is stored of one fit."""

    estimates: Sequence[Mapping[str, Any]] = ()
    """Rows of `estimates/`: `estimand`, then any of `truth`, `estimate`, `se`, `lower`, `upper`, `p_value`,
    `pooled` (true unless given: whether the row counts in pooled metrics) and the task's own columns."""

    statistics: Mapping[str, float] = {}
    """Columns of `results/`, such as an F1 score or a sampler's R-hat."""


@dataclass(frozen=True)
class Task:
    """How one kind of question is scored and shown. Every worker imports it, so it imports little."""

    score: Callable[[Any, Any], Score]
    """`score(result, truth)`. It raises on a malformed result, which makes the fit a counted failure."""

    metrics: Sequence["Metric"]

    headline: Sequence[str]
    """The metrics that the terminal and the report lead with; the first one ranks the methods. A name is a
    pooled metric (`rmse`) or one estimand's (`bias/total`)."""

    baseline: str
    """The name of the trivial estimator, which any useful method must beat."""

    tables: Callable[["Sample[Any, Any]"], Mapping[str, "pd.DataFrame"]]
    """One replication as `netsway generate` writes it and `netsway fit` reads it, by file name."""

    figures: str | None = None
    """The module whose `study_sections(study)` gives the task's own part of a study's report."""

    def sections(self, study: "Study") -> Iterable["Section"]:
        return importlib.import_module(self.figures).study_sections(study) if self.figures else ()


def require_result(result: object, kind: type, namespace: str) -> None:
    if not isinstance(result, kind):
        raise TypeError(f"Return a {namespace}.{kind.__name__}, not a {type(result).__name__}.")


@dataclass(frozen=True)
class Prepared:
    """A user's files as an estimator's input."""

    data: Any
    notes: Sequence[str]
    """What was read and who was left out and why, in sentences, for the terminal and the report."""
    estimator: str
    """The estimator to use when `--estimator` names none."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Settings that the command gives any estimator that has them. The user's overrides win."""


@dataclass(frozen=True)
class Findings:
    """A fit to a user's data, ready to write."""

    tables: Mapping[str, "pd.DataFrame"]
    """By file name. The first is also shown in the terminal."""
    sections: Sequence["Section"]
    notes: Sequence[str] = ()
    """The conclusions and cautions, in sentences, for the terminal and the top of the report."""


@dataclass(frozen=True)
class FitCommand:
    """A task's part of `netsway fit`, which adds `--out`, `--estimator`, `--seed` and overrides."""

    add_arguments: Callable[[ArgumentParser], None]
    prepare: Callable[[Namespace], Prepared]
    present: Callable[[Any, Any, Namespace], Findings]
    """`present(data, result, arguments)`. Shared stages that the estimator ran are still cached, and
    `arguments.refit(data, rng)` fits the same estimator to other data, such as a training set."""
