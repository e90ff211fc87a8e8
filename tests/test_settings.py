from dataclasses import fields, is_dataclass
from typing import Literal, get_origin

import pytest

import netsway


@pytest.mark.parametrize("task", ["peer", "modifiers", "cascade", "topology"])
def test_a_mistyped_choice_is_refused_by_every_estimator_and_generator(task):
    namespace = getattr(netsway, task)
    choices = [
        (kind, setting.name)
        for kind in (getattr(namespace, name) for name in namespace.__all__)
        if is_dataclass(kind) and (hasattr(kind, "fit") or hasattr(kind, "generate"))
        for setting in fields(kind)
        if get_origin(setting.type) is Literal
    ]
    assert choices
    for kind, name in choices:
        with pytest.raises(netsway.InputError, match=f"Unknown {name} 'typo'"):
            kind(**{name: "typo"})
