"""Noticing when numba compiles, to explain the wait and to keep it off the clock."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import wrapt

NOTICE = "Compiling netsway's kernels. This happens once per installation."


def listen(kind: str, start: Callable[[Any], None], end: Callable[[Any], None] = lambda _: None) -> None:
    """Follows numba's events of this kind for the rest of the process, without importing numba."""

    def register(_: object) -> None:
        from numba.core import event

        class Listener(event.Listener):
            on_start, on_end = staticmethod(start), staticmethod(end)

        event.register(kind, Listener())

    wrapt.register_post_import_hook(register, "numba")


@cache
def announce_compilation() -> None:
    """Says so the first time that one of our kernels is not found in numba's cache."""
    said = False

    def announce(compilation: Any) -> None:
        nonlocal said
        if not said and compilation.data["dispatcher"].py_func.__module__.startswith("netsway."):
            said = True
            print(NOTICE, file=sys.stderr, flush=True)

    listen("numba:compile", announce)
