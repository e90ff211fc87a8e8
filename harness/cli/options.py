"""Options that several commands share."""

from argparse import ArgumentParser
from pathlib import Path


def add_overrides(parser: ArgumentParser, example: str) -> None:
    parser.add_argument(
        "overrides", nargs="*", metavar="KEY=VALUE", help=f"in Hydra's grammar, as in {example}"
    )
    add_config_dir(parser)


def add_config_dir(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config-dir", type=Path, metavar="DIR", help="your own studies, methods and metrics"
    )


def add_new_folder(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder (default: under netsway-out/)")


def add_tracking_uri(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tracking-uri",
        metavar="URI",
        help="the MLflow store, or none (default: MLFLOW_TRACKING_URI or mlflow.db)",
    )
