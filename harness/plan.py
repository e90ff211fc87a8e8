"""One plan from a study: scenarios × estimators × replications, checked before anything runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from netsway.estimators.errors import require, unknown
from netsway.harness.component import Component, Identity
from netsway.harness.config import design, overrides, schema
from netsway.harness.config.catalog import Catalog
from netsway.harness.config.components import Kind, Library
from netsway.harness.config.schema import StudyConfig
from netsway.harness.seeds import scenario_id
from netsway.harness.store.manifest import StoredMetric
from netsway.harness.store.schema import SCHEMAS
from netsway.harness.tasks import load_task

Given = Sequence[Any] | Mapping[str, Any]
"""Names and a user's own objects; as a mapping, by label."""


@dataclass(frozen=True)
class Scenario:
    generator: Component
    factors: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    name: str
    config: StudyConfig
    scenarios: dict[str, Scenario]
    """By id."""
    estimators: dict[str, Component]
    """By label."""
    metrics: dict[str, tuple[Component, StoredMetric]]
    """The user's own."""
    library: Library

    def setting(self, generator: Identity, key: str) -> Any:
        """The value of a key such as `generator.n` in a scenario, which may be an earlier command's."""
        return _setting(self.library, generator, key)


def make_plan(
    study: str | Mapping[str, Any] | None,
    override_texts: Sequence[str] = (),
    config_dir: Any = None,
    generator: Any = None,
    estimators: Given | None = None,
    metrics: Given | None = None,
) -> Plan:
    """`study` is a name or the content of a study file; the override `study=NAME` may stand for it."""
    catalog = Catalog.open(config_dir)
    parsed = overrides.parse(override_texts)
    study = next((str(item.value) for item in reversed(parsed) if item.key == "study"), study)
    parsed = [item for item in parsed if item.key != "study"]
    require(study is not None, "Name a study, as in study=tutorial/mean. `netsway list` shows them all.")
    content = catalog.compose_study(study) if isinstance(study, str) else dict(study or {})
    name = study if isinstance(study, str) else content.pop("name", "study")
    content = overrides.apply(content, parsed)

    require("task" in content, "The study needs a value for task.")
    load_task(content["task"])
    library = Library(catalog, content["task"])
    if generator is not None:
        [generator_name] = _adopt(library, "generator", [generator], content)
        overrides.set_nested(content, "generator.name", generator_name)
    if estimators is not None:
        content["estimators"] = _adopt(library, "estimator", estimators, content)
    if metrics is not None:
        content["metrics"] = _adopt(library, "metric", metrics, content)

    config = schema.validate(content)
    for item in parsed:
        if item.key.startswith("estimator.") and (label := item.key.split(".")[1]) not in config.estimators:
            raise unknown(f"estimator label in {item.key}:", label, config.estimators)
    _check_labels(config, catalog)
    design.check_size(config)
    built_estimators = {
        label: _build(library, "estimator", settings, f"estimator.{base}.")
        for label, base, settings in design.estimator_variants(config)
    }
    return Plan(
        name, config, _scenarios(config, library), built_estimators, _metrics(config, library), library
    )


def _check_labels(config: StudyConfig, catalog: Catalog) -> None:
    """Settings may wait for an estimator that this command leaves out, but a mistyped label would be lost."""
    variants = [label for label, settings in config.estimator.items() if "name" in settings]
    known = dict.fromkeys([*config.estimators, *variants, *catalog.names(f"estimator/{config.task}")])
    swept = [key.split(".")[1] for key in config.grid if key.startswith("estimator.")]
    for label in [*config.estimator, *swept]:
        if label not in known:
            raise unknown("estimator label", label, known)


def _adopt(library: Library, kind: Kind, given: Any, content: dict[str, Any]) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Collection):
        given = [given]
    labelled: Any = given.items() if isinstance(given, Mapping) else [(None, item) for item in given]
    names = []
    for label, item in labelled:
        if not isinstance(item, str):
            names.append(library.adopt(kind, item, label))
            # The object is complete: the study's settings for that label are not meant for it.
            content.get(kind, {}).pop(names[-1], None)
        elif label is not None and kind == "estimator":
            content.setdefault(kind, {}).setdefault(label, {})["name"] = item
            names.append(label)
        else:
            names.append(item)
    return names


def _build(library: Library, kind: Kind, content: Mapping[str, Any], prefix: str) -> Component:
    settings = {key: value for key, value in content.items() if key != "name"}
    return library.get(kind, str(content["name"])).build(settings, prefix)


def _scenarios(config: StudyConfig, library: Library) -> dict[str, Scenario]:
    keys = design.swept_keys(config)
    ruled_keys = {key for rule in config.exclude for key in rule} - {"label"}
    known_keys = {"generator.name"}
    scenarios: dict[str, Scenario] = {}
    for label, content in design.scenarios(config):
        # Exclusions come first, since they may be what removes an impossible combination.
        settings = {key: value for key, value in content.items() if key != "name"}
        definition = library.get("generator", str(content["name"]))
        asked = Identity(definition.name, settings=definition.settings | settings)
        factors = {key: label if key == "label" else _setting(library, asked, key) for key in keys}
        ruled = {key: _setting(library, asked, key) for key in ruled_keys}
        known_keys.update(f"generator.{setting}" for setting in definition.signature.parameters)
        if not design.is_excluded(config, factors | ruled):
            generator = _build(library, "generator", content, "generator.")
            first = scenarios.setdefault(scenario_id(generator.identity), Scenario(generator, factors))
            require(
                first.factors.get("label") == label,
                f"The scenarios {first.factors.get('label')!r} and {label!r} have the same settings. "
                "Drop one, or choose with label=.",
            )
    for key in ruled_keys - known_keys - set(keys):
        raise unknown("key in `exclude`:", key, sorted(known_keys))
    require(scenarios, "`exclude` leaves no scenario.")
    return scenarios


def _setting(library: Library, generator: Identity, key: str) -> Any:
    if key == "generator.name":
        return generator.name
    if key == "label":
        return None
    value: Any = library.defaults("generator", generator.name) | generator.settings
    for step in key.split(".")[1:]:
        value = value.get(step) if isinstance(value, dict) else None
    return design.factor_value(value)


def _metrics(config: StudyConfig, library: Library) -> dict[str, tuple[Component, StoredMetric]]:
    taken = {metric.name for metric in load_task(config.task).metrics}
    taken.update(*(table.names for table in SCHEMAS.values()))
    metrics = {}
    for name in config.metrics:
        require(name not in taken, f"The task already has a metric or a column called {name}. Rename yours.")
        definition = library.get("metric", name)
        table = definition.options.get("table", getattr(definition.target, "table", "estimates"))
        better = definition.options.get("better", getattr(definition.target, "better", "lower"))
        require(table in ("estimates", "results"), f"The table of {name} must be estimates or results.")
        require(better in ("lower", "higher"), f"`better` of {name} must be lower or higher.")
        component = definition.build({}, f"{name}.")
        source = f"{component.identity.source} {component.identity.settings}"
        metrics[name] = component, StoredMetric(table, better, source)
    return metrics
