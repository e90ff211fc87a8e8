"""`netsway identify`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from netsway.estimators.cascade.checker import identify
from netsway.estimators.cascade.twin import find_twin
from netsway.harness import terminal
from netsway.harness.cli.output import fresh_folder, write_tables
from netsway.harness.execution.compiling import announce_compilation
from netsway.harness.reading import Reader
from netsway.harness.report.section import Section
from netsway.harness.report.terminal import inert, print_table
from netsway.harness.tasks.cascade import verdicts
from netsway.harness.tasks.cascade.inputs import add_model_options, read_graph, read_known

ORIGIN = "The model has the known values, and arbitrary ones for the other parameters."


def add_arguments(parser: ArgumentParser) -> None:
    add_model_options(parser, "NAME[=VALUE]")
    parser.add_argument("--with-times", action="store_true", help="activation times are observed too")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write tables and a report to a new folder"
    )


def main(arguments: Namespace) -> None:
    folder = arguments.out and fresh_folder(arguments.out, "identify")
    reader, console = Reader(arguments), terminal.console()
    graph, known = read_graph(reader, arguments), read_known(arguments)
    notes = reader.account()
    announce_compilation()
    found = identify(graph, known, arguments.with_times)
    twin = find_twin(found)
    table, summary = found.parameters, verdicts.summary(found)
    tables = {"parameters.csv": table} | ({} if twin is None else {"twin.csv": twin.parameters})
    if folder:
        from netsway.harness.report.page import write_page

        write_tables(folder, tables)
        sections = [verdicts.graph_section(found, found.identified, table)]
        sections += [] if twin is None else [verdicts.twin_section(twin, ORIGIN)]
        write_page(
            folder / "report.html", "netsway identify", summary, [*sections, Section("The data", notes)]
        )

    for note in notes:
        console.print(inert(note))
    print_table(console, table[["name", "verdict", "reason"]])
    for sentence in [*summary, *([] if twin is None else verdicts.twin_sentences(twin))]:
        console.print(inert(sentence))
    if twin is not None:
        console.print(ORIGIN)
        print_table(console, verdicts.differences(twin))
    if folder:
        console.print(f"Wrote {', '.join(tables)} and report.html to {folder}.")
