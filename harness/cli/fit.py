"""`netsway fit TASK`: the steps that are the same for every task."""

import importlib
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from netsway.estimators.errors import InputError, Skip, require
from netsway.estimators.stages import StageCache, sharing
from netsway.harness import terminal
from netsway.harness.cli.options import add_overrides
from netsway.harness.cli.output import fresh_folder, write_tables
from netsway.harness.component import Component
from netsway.harness.config import overrides
from netsway.harness.config.catalog import Catalog
from netsway.harness.config.components import Library
from netsway.harness.execution.compiling import announce_compilation
from netsway.harness.report.page import write_page
from netsway.harness.report.section import Section
from netsway.harness.report.terminal import print_table
from netsway.harness.tasks import FITS
from netsway.harness.tasks.contract import FitCommand, Prepared
from netsway.harness.versions import result_versions

MOST_ROWS_SHOWN = 30


class Fit:
    def __init__(self, task: str) -> None:
        self._task = task
        self._command: FitCommand = importlib.import_module(FITS[task][0]).FIT

    def add_arguments(self, parser: ArgumentParser) -> None:
        self._command.add_arguments(parser)
        parser.add_argument(
            "--estimator", metavar="NAME", help="see `netsway list` (default: the one we recommend)"
        )
        parser.add_argument("--seed", type=int, default=1, metavar="N", help="(default: 1)")
        parser.add_argument(
            "--out", type=Path, metavar="DIR", help="a new folder (default: under netsway-out/)"
        )
        add_overrides(parser, "SETTING=VALUE, for the estimator")

    def main(self, arguments: Namespace) -> None:
        console = terminal.console()
        require(arguments.seed >= 0, "--seed must be 0 or more.")
        folder = fresh_folder(arguments.out, f"fit-{self._task}")
        prepared = self._command.prepare(arguments)
        estimator = self._estimator(arguments, prepared)
        for note in prepared.notes:
            console.print(note)
        name = estimator.identity.name
        announce_compilation()
        # A fit spreads its own pieces over the cores. Threaded linear algebra would fight them, and its
        # rounding depends on the number of cores.
        with sharing(StageCache()), threadpool_limits(1, "blas"):
            try:
                with console.status(f"Fitting {name}"):
                    result = estimator.call(prepared.data, np.random.default_rng(arguments.seed))
            except Skip as reason:
                raise InputError(f"{name} does not apply to these data: {reason}") from reason
            arguments.refit = estimator.call
            findings = self._command.present(prepared.data, result, arguments)
        write_tables(folder, findings.tables)
        sections = [
            *findings.sections,
            Section("The data", prepared.notes),
            _provenance(arguments, estimator),
        ]
        write_page(folder / "report.html", f"netsway fit {self._task}: {name}", findings.notes, sections)
        first_name, first = next(iter(findings.tables.items()))
        print_table(console, first.head(MOST_ROWS_SHOWN))
        if len(first) > MOST_ROWS_SHOWN:
            console.print(f"{first_name} has {len(first) - MOST_ROWS_SHOWN:,} more rows.")
        for note in findings.notes:
            console.print(note)
        console.print(f"Wrote {', '.join(findings.tables)} and report.html to {folder}.")

    def _estimator(self, arguments: Namespace, prepared: Prepared) -> Component:
        library = Library(Catalog.open(arguments.config_dir), self._task)
        definition = library.get("estimator", arguments.estimator or prepared.estimator)
        settings: dict[str, Any] = {
            key: value for key, value in prepared.settings.items() if key in definition.signature.parameters
        }
        for override in overrides.parse(arguments.overrides):
            # `trees=50`, or as a study would spell it.
            key = override.key.removeprefix("estimator.").removeprefix(f"{definition.name}.")
            overrides.set_nested(settings, key, override.value)
        estimator = definition.build(settings, "")
        require(
            not estimator.oracle,
            f"{definition.name} needs the hidden variables of a simulation. Choose another --estimator.",
        )
        return estimator


def _provenance(arguments: Namespace, estimator: Component) -> Section:
    identity = estimator.identity
    settings = ", ".join(f"{key}={value}" for key, value in identity.settings.items()) or "its defaults"
    return Section(
        "How this was made",
        [
            shlex.join(arguments.typed),
            f"{identity.name} (version {identity.version}) with {settings}; seed {arguments.seed}.",
            ", ".join(f"{name} {version}" for name, version in result_versions().items()),
        ],
    )
