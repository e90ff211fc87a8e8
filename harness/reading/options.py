"""The command-line options that say how to read files."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

FORMATS = ("edges", "matrix", "graphml", "gml", "pajek", "dl")
DELIMITERS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
"""From the mark that cells hold most rarely to the one that they hold most often."""


@dataclass(frozen=True)
class Options:
    where: Sequence[str] = ()
    missing: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None

    network: Path | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    directed: bool = False
    as_saved: bool = False
    """Unless `directed`, ties have whatever direction the file gives them."""
    symmetrize: str | None = None
    format: str | None = None
    no_header: bool = False
    nominations: Sequence[str] = ()
    network_sheet: str | None = None
    node_label: str | None = None

    nodes: Path | None = None
    id: str = "id"
    group: str | None = None
    categorical: Sequence[str] = ()
    by_position: bool = False

    @classmethod
    def of(cls, arguments: Namespace) -> "Options":
        given = {field.name: getattr(arguments, field.name, None) for field in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value is not None})


def names(text: str) -> tuple[str, ...]:
    """The argument type of a comma-separated list of columns."""
    return tuple(name.strip() for name in text.split(",") if name.strip())


def add_table_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading tables").add_argument
    add(
        "--where",
        action="append",
        metavar="CONDITION",
        help="keep rows, in every file that has the column: wave=1, village!=28,52 or age>=18 (repeatable)",
    )
    add(
        "--missing",
        action="append",
        metavar="VALUE",
        help='read VALUE as missing, or COLUMN=VALUE in one column: "Do not know", age=99 (repeatable)',
    )
    add("--sheet", metavar="NAME", help="the sheet to read from a workbook that has several")
    add(
        "--encoding", metavar="NAME", help="for text that is neither Unicode nor Windows-1252, such as cp1251"
    )
    add("--delimiter", choices=DELIMITERS, help="what separates columns (default: detected)")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where 1,234 could be read both ways")
    add("--dates", choices=("day-first", "month-first"), help="where 01/02/2024 could be read both ways")


def add_network_options(parser: ArgumentParser, arcs: bool = False, positional: bool = False) -> None:
    """The options of a network file and of tables. With `arcs`, ties run from source to target by default."""
    add = parser.add_argument_group("reading the network").add_argument
    add(
        "network" if positional else "--network",
        type=Path,
        metavar="FILE",
        help="an edge list, an adjacency matrix, or a GraphML, GML, Pajek or UCINET DL file",
    )
    add("--source", metavar="COLUMN", help="who sends a tie (default: source)")
    add("--target", metavar="COLUMN", help="who receives it (default: target)")
    add("--weight", metavar="COLUMN", help="the strength of a tie; a matrix's entries are called weight")
    add(
        "--directed",
        action="store_true",
        default=arcs,
        help="ties run from source to target" + (" (the default here)" if arcs else ""),
    )
    add(
        "--symmetrize",
        choices=("either", "both"),
        help="tie two nodes both ways if either names the other, or only if both do",
    )
    add("--format", choices=FORMATS, help="what the network file holds (default: detected)")
    add("--no-header", action="store_true", help="the edge list starts with a tie; its columns are 1, 2, ...")
    add(
        "--nominations",
        type=names,
        metavar="A,B",
        help="columns in which each row names others, such as 'friend*' (of --nodes, if no --network)",
    )
    add(
        "--network-sheet", metavar="NAME", help="the network's sheet, if it is not the one that --sheet names"
    )
    add("--node-label", metavar="NAME", help="the attribute that names nodes in a graph file, or id")
    add_table_options(parser)


def add_node_options(parser: ArgumentParser, required: bool = True) -> None:
    add = parser.add_argument_group("reading the node table").add_argument
    add("--nodes", type=Path, metavar="FILE", required=required, help="a table with a row per node")
    add("--id", metavar="COLUMN", default="id", help="the node's id (default: id)")
    add("--group", metavar="COLUMN", help="the school or village; ids need be unique only within one")
    add("--categorical", type=names, metavar="A,B", help="covariates whose numbers are codes of categories")
    add(
        "--by-position",
        action="store_true",
        help="the rows of a matrix without labels are in the order of the node table's rows",
    )
