"""What the harness needs from a task."""

import importlib
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from netsway.generators.contract import Sample
    from netsway.harness.analysis.metric import Metric
    from netsway.harness.report.section import Section
    from netsway.harness.study import Study

Data = TypeVar("Data")
Result = TypeVar("Result")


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
class Prepared(Generic[Data]):
    """A user's files as an estimator's input."""

    data: Data
    notes: Sequence[str]
    """What was read and who was left out and why, in sentences."""
    overrides: Sequence[str] = ()
    """Settings for the estimator that were typed after an option of many words, and taken by it."""


@dataclass(frozen=True)
class Fitted(Generic[Data, Result]):
    """An estimator's result on a user's data. The shared stages that it ran are still cached."""

    data: Data
    result: Result
    estimator: str
    refit: Callable[[Data, "np.random.Generator"], Result]
    """Fits the same estimator to other data, such as a training set."""
    rng: "np.random.Generator"
    """For checks and simulations. It follows from the seed alone, whatever the estimator drew."""
    arguments: Namespace


@dataclass(frozen=True)
class Findings:
    """Some of what a fit shows."""

    sections: Sequence["Section"] = ()
    tables: Mapping[str, "pd.DataFrame"] = field(default_factory=dict)
    """By file name."""
    conclusions: Sequence[str] = ()
    cautions: Sequence[str] = ()
    """Reasons to doubt the conclusions."""

    @classmethod
    def joined(cls, parts: Iterable["Findings"]) -> "Findings":
        listed = list(parts)
        return cls(
            [section for part in listed for section in part.sections],
            {name: table for part in listed for name, table in part.tables.items()},
            [sentence for part in listed for sentence in part.conclusions],
            [sentence for part in listed for sentence in part.cautions],
        )

    @property
    def notes(self) -> list[str]:
        """The sentences that end the command's output and open its report."""
        return [*self.conclusions, *(f"Caution: {sentence}" for sentence in self.cautions)]


@dataclass(frozen=True)
class FitCommand(Generic[Data, Result]):
    """A task's part of `netsway fit`, which adds `--out`, `--estimator`, `--seed` and overrides."""

    add_arguments: Callable[[ArgumentParser], None]
    prepare: Callable[[Namespace], Prepared[Data]]
    present: Callable[[Fitted[Data, Result]], Iterable[Findings]]
    """The estimates, then the checks. The first table is also shown in the terminal."""
    estimator: str
    """The one to use when `--estimator` names none."""
    assumptions: Sequence[str]
    """What must hold for the findings to be causal, in sentences."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """For any estimator that has them, unless its YAML file or an override says otherwise."""
