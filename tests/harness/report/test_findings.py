import numpy as np
from scipy.special import ndtri

# Normal quantiles in a random order: errors with no sampling noise in their distribution.
ERRORS = np.random.default_rng(0).permutation(ndtri((np.arange(400) + 0.5) / 400))


def test_the_best_method_is_named_by_scenario(stored_study):
    x = ERRORS
    estimates = [{"a": x, "b": 2 * x}, {"a": x, "b": 4 * x}, {"a": 2 * x, "b": x}, {"a": x, "b": -x}]
    assert stored_study(estimates, [{"generator.n": n} for n in (10, 20, 30, 40)]).findings == [
        "a has the best rmse in 2 of 4 scenarios (n=10 or 20): 50% to 75% below b.",
        "b has the best rmse in 1 of 4 scenarios (n=30): 50% below a.",
        "a and b share the best rmse in 1 of 4 scenarios (n=40): simulation noise could explain their gaps.",
        "No fit failed.",
    ]


def test_methods_that_do_not_beat_the_baseline_are_named(stored_study):
    estimates = {"good": 1 + ERRORS / 9, "idle": 1 + ERRORS, "bad": 1 + 3 * ERRORS, "zero": 0 * ERRORS}
    findings = [it for it in stored_study(estimates, truth=1.0).findings if "baseline" in it]
    assert findings == [
        "idle is not detectably better than the trivial baseline (zero) on rmse.",
        "bad is worse than the trivial baseline (zero) on rmse.",
    ]


def test_a_method_that_always_fails_beats_nothing(stored_study):
    estimates = {"good": 1 + ERRORS / 300, "broken": np.nan * ERRORS, "zero": 0 * ERRORS}
    assert stored_study(estimates, truth=1.0).findings[:2] == [
        "good has the best rmse: 99.7% below zero.",
        "Every method that has results beats the trivial baseline (zero).",
    ]


def test_low_coverage_of_an_unpooled_estimand_is_laid_to_it(stored_study):
    estimates = {"a": np.column_stack([ERRORS, 2 * ERRORS])}
    study = stored_study(estimates, estimands=["step", "total"], se=1.0, pooled=[[True, False]])
    assert study.findings[0].startswith("The coverage of a for total is below the nominal 0.95, down to 0.67")


def test_a_trial_run_is_read_as_a_first_look(stored_study):
    estimates = {"good": [1, 1.1, 0.9], "bad": [3, 4, 5], "picky": [1, np.nan, np.nan], "zero": [0, 0, 0]}
    assert stored_study(estimates, truth=1.0).findings[:3] == [
        "3 replications are too few to tell most methods apart, so take these findings as a first look.",
        "good is ahead on rmse.",
        "bad is so far no better than the trivial baseline (zero) on rmse.",
    ]


def test_low_coverage_is_named_and_chance_is_not(stored_study):
    study = stored_study({"sound": ERRORS, "rash": ERRORS}, se={"sound": 0.97, "rash": 0.5})
    assert [it for it in study.findings if "coverage" in it] == [
        "The coverage of rash is below the nominal 0.95, down to 0.675 (0.023)."
    ]
    few = stored_study({"a": [0] * 8 + [9] * 2}, se=1.0)
    assert few.findings[0].startswith("No coverage is detectably below nominal")


def test_a_study_that_lacks_planned_fits_says_so_first(stored_study):
    def first(*counts, **plan):
        estimates = [{"a": ERRORS[:count]} for count in counts]
        return stored_study(estimates, [{"k": 1}, {"k": 2}], plan=plan).findings[0]

    assert first(20, 30, replications=50).startswith("This study is unfinished: 50 of 100 fits are stored.")
    assert "or its commands each covered a part of it: 70 of 100" in first(20, 50, replications=50)
    assert "unfinished" not in first(20, 50, replications=20)
    precision = {"metric": "bias", "mcse": 0.15, "least": 10}
    assert "unfinished" not in first(100, 150, replications=400, precision=precision)
    assert "120 of at least 500 fits" in first(100, 20, replications=400, precision=precision)


def test_failures_and_gaps_are_named(stored_study):
    estimates = [{"a": [1, 2, 3], "b": [1, np.nan, np.nan]}, {"a": [1, 2, 3]}]
    findings = stored_study(estimates, [{"label": "easy"}, {"label": "hard"}]).findings
    assert findings[0] == "b has no stored fits in 1 of 2 scenarios (hard)."
    assert findings[-1] == "b failed in 2 of 3 fits, in 1 of 2 scenarios (easy): ValueError: too hard."
