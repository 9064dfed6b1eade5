"""Rows that are not exactly one event: weights, counts, copies, and users under other names."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sortes
from sortes import InputError


def visits(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    arm = rng.choice(["A", "B"], rows)
    converted = (rng.random(rows) < np.where(arm == "A", 0.1, 0.15)).astype(int)
    return pl.DataFrame({"arm": arm, "converted": converted, "site": rng.integers(3, size=rows)})


@pytest.mark.parametrize("name", ["weight", "Sample Weight", "row_count", "frequency", "people"])
def test_a_column_of_frequencies_is_never_ignored(name):
    log = visits()
    grouped = log.group_by(log.columns, maintain_order=True).len(name)
    for job, options in ((sortes.analyze, {}), (sortes.evaluate, {"propensity": "uniform"})):
        with pytest.raises(InputError, match=r"how often each row happened.*count='none'"):
            job(grouped, **options)
        assert job(log.with_columns(pl.lit(1).alias(name)), **options)
    assert sortes.analyze(grouped, count=name).arms == sortes.analyze(log).arms
    assert sortes.analyze(grouped, count="none")["A"].trials == 6
    found = sortes.evaluate(grouped, "always:B", propensity="uniform", count=name)
    assert found.estimates["ips"].value == pytest.approx(
        2 * log.filter(arm="B")["converted"].sum() / log.height
    )


def test_a_histogram_is_no_log_of_events():
    table = {"arm": list("AAABBB"), "rating": [1, 2, 3] * 2, "n": [90, 80, 30, 80, 90, 30]}
    with pytest.raises(InputError, match="say count='n'"):
        sortes.analyze(table, reward="rating")
    assert sortes.analyze(table, reward="rating", count="n")["A"].mean == pytest.approx(1.7)


def test_sampling_weights_give_the_populations_rate_and_an_interval_that_holds():
    """Every buyer is kept, and one in ten of the others."""
    rng, tests = np.random.default_rng(1), 300
    converted = rng.random(tests * 4000) < 0.05
    log = pl.DataFrame({"test": np.arange(converted.size) // 4000, "converted": converted})
    log = log.with_columns(arm=pl.int_range(pl.len()) % 2, weight=10.0 - 9 * converted)
    log = log.filter(converted | (rng.random(converted.size) < 0.1))
    with pytest.raises(InputError, match="sampling weight, weight='weight'"):
        sortes.analyze(log, by="test")
    rows = sortes.analyze(log, by="test", weight="weight").to_frame()
    assert rows["mean"].mean() == pytest.approx(0.05, rel=0.03)
    held = ((rows["low"] <= 0.05) & (rows["high"] >= 0.05)).mean()
    assert held > 0.95 - 3 * np.sqrt(0.05 * 0.95 / rows.height)


def test_a_user_has_one_sampling_weight():
    log = {"user": list("aabc"), "arm": "A", "revenue": [2, 3, 0, 1], "weight": [1, 1, 3, 1]}
    assert sortes.analyze(log, weight="weight")["A"].mean == pytest.approx(6 / 5)
    with pytest.raises(InputError, match="row 1: weight must be that of the unit's first row"):
        sortes.analyze(log | {"weight": [1, 2, 3, 1]}, weight="weight")


def test_a_plan_asks_about_a_weight():
    log = {"state": "s", "action": list("aabb"), "next_state": "s", "reward": [0, 9, 3, 3]}
    log["weight"] = [99, 1, 50, 50]
    with pytest.raises(InputError, match="say count='weight'"):
        sortes.plan(log)
    assert sortes.plan(log, count="weight", draws=40).policy == {"s": "b"}
    assert sortes.plan(log, count="none", draws=40)["s"].trials == 2


@pytest.mark.parametrize("name", ["id", "event_id", "$insert_id"])
def test_copies_of_an_event_count_once(name):
    log = visits().with_row_index(name).with_columns(propensity=0.5)
    resent = pl.concat([log, log.filter(converted=1)])
    found, clean = sortes.evaluate(resent, "always:B"), sortes.evaluate(log, "always:B")
    assert found.estimates == clean.estimates
    assert f"copies with the same {name!r}: {resent.height - log.height}" in found.notes[0]
    shop = resent.select("arm", name, user_id=pl.col(name), revenue=5 * pl.col("converted"))
    for table in (shop, shop.drop("user_id"))[: 1 if name == "id" else 2]:
        assert_frame_equal(*(sortes.analyze(t).to_frame() for t in (table, table[: log.height])))


def test_rows_that_share_an_id_and_differ_raise_a_question():
    log = visits().with_columns(id=pl.int_range(pl.len()) // 4, propensity=0.5)
    with pytest.raises(InputError, match=r"the same 'id' as row 0, but other.*unit='id'"):
        sortes.evaluate(log)
    assert sortes.evaluate(log, unit="id").rows == sortes.evaluate(log, unit="none").rows == 4000


def test_ids_start_again_in_each_experiment():
    tests = [
        visits(100, seed).with_row_index("event_id").with_columns(test=seed) for seed in (0, 1)
    ]
    assert sortes.analyze(pl.concat(tests), by="test").to_frame()["trials"].sum() == 200


def test_users_under_an_unknown_name_are_known_by_keeping_their_arm():
    person = np.random.default_rng(2).integers(500, size=4000)
    log = visits().with_columns(Kunde=person, arm=person % 2)
    with pytest.raises(InputError, match=r"say unit='Kunde'.*unit='none'"):
        sortes.analyze(log)
    assert sortes.analyze(log, unit="Kunde")[0].trials == 250
    assert sortes.analyze(log.with_columns(arm=visits()["arm"]))["A"].trials > 1900


def test_a_cookies_id_is_offered_where_few_rows_have_a_users():
    log = visits().with_columns(user_pseudo_id=pl.int_range(pl.len()))
    log = log.with_columns(user_id=pl.when(converted=1).then("user_pseudo_id"))
    with pytest.raises(InputError, match="many rows have no 'user_id'; say unit='user_pseudo_id'"):
        sortes.analyze(log)


def test_a_plan_counts_copies_once_and_each_step_of_a_machine():
    log = pl.DataFrame({"action": list("aabb"), "reward": [0, 9, 3, 3]})
    log = log.with_columns(state=pl.lit("s"), next_state=pl.lit("s"))
    events = log.with_row_index("event_id")
    assert sortes.plan(pl.concat([events, events]), draws=40)["s"].trials == 2
    assert sortes.plan(pl.concat([log, log]).with_columns(id=7), draws=40)["s"].trials == 4
