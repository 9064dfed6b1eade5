"""Unused columns that show how the arms were given out, and ordinary ones that only seem to."""

import gzip

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sortes
from sortes import InputError

ROWS = 60_000


def confounded(shift, rows=ROWS):
    """The arms are equal, but B has more of the country in which people buy."""
    rng = np.random.default_rng(0)
    rich = rng.random(rows) < 0.5
    return pl.DataFrame(
        {
            "country": np.where(rich, "United States", "Germany"),
            "arm": np.where(rng.random(rows) < np.where(rich, 0.5 + shift, 0.5 - shift), "B", "A"),
            "converted": (rng.random(rows) < np.where(rich, 0.15, 0.03)).astype(int),
        }
    )


def clustered(clusters, rows=ROWS):
    rng = np.random.default_rng(1)
    shop = rng.integers(clusters, size=rows)
    converted = rng.random(rows) < rng.beta(2, 10, clusters)[shop]
    return pl.DataFrame({"shop": shop, "arm": shop % 2, "converted": converted.astype(int)})


@pytest.mark.parametrize("order", ["country", "arm"])
def test_a_confounder_is_found_however_the_table_is_sorted(order):
    log = confounded(0.08).sort(order).with_columns(site=pl.lit("shop"))
    for options in ({}, {"by": "site"}, {"where": {"site": "shop"}}):
        with pytest.raises(InputError, match="split between the arms changes with 'country'"):
            sortes.analyze(log, **options)
    assert sortes.analyze(log, pool=True).winner == "B"
    assert sortes.analyze(log, period="country").winner is None


def test_a_confounder_is_found_in_a_table_of_frequencies():
    log = confounded(0.08).group_by("country", "arm", "converted").len("n")
    with pytest.raises(InputError, match="changes with 'country'"):
        sortes.analyze(log, count="n")
    assert sortes.analyze(log, count="n", period="country").winner is None
    assert sortes.analyze(confounded(0).group_by(pl.all()).len("n"), count="n").winner is None


def test_every_format_is_sampled_to_its_end(tmp_path):
    log = confounded(0.08, 150_000).sort("country")
    log.write_csv(tmp_path / "t.csv")
    log.write_ndjson(tmp_path / "t.jsonl")
    log.write_parquet(tmp_path / "t.parquet")
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress((tmp_path / "t.csv").read_bytes(), 1))
    tables = [*tmp_path.iterdir(), [tmp_path / "0.csv", tmp_path / "1.csv"]]
    for path, part in zip(tables[-1], log.partition_by("country"), strict=True):
        part.write_csv(path)
    for table in (*tables, pd.DataFrame(log.to_dict(as_series=False))):
        with pytest.raises(InputError, match="changes with 'country'"):
            sortes.analyze(table)


def test_a_log_that_is_called_uniform_and_is_not():
    log = confounded(0.08)
    assert "changes with 'country'" in sortes.evaluate(log, propensity="uniform").verdict
    assert sortes.evaluate(confounded(0), propensity="uniform").reliable
    with pytest.raises(InputError, match=r"changes with 'country'.*propensity='uniform'"):
        sortes.replay(log)


@pytest.mark.parametrize(
    ("ids", "answer"), [(None, "none"), ("id", "none"), ("user_id", "user_id")]
)
@pytest.mark.parametrize("clusters", [12, 3000])
def test_clusters_are_found_beside_any_id(clusters, ids, answer):
    log = clustered(clusters).sort("arm")
    log = log.with_row_index(ids) if ids else log
    with pytest.raises(InputError, match=f"say unit='shop'.*unit='{answer}'"):
        sortes.analyze(log)
    with pytest.raises(InputError, match="say unit='shop'"):
        sortes.evaluate(log, propensity="uniform")
    assert sum(row.trials for row in sortes.analyze(log, unit=answer).arms) == ROWS


def test_groups_that_all_convert_at_some_time_are_compared_by_their_rates():
    log = clustered(40)
    arm = sortes.analyze(log, unit="shop")[0]
    assert (arm.trials, arm.mean) == (
        20,
        pytest.approx(log.filter(arm=0)["converted"].mean(), 0.02),
    )


@pytest.mark.parametrize("order", [["date"], ["arm", "second"]])
def test_ordinary_columns_raise_no_question(order):
    """The split is ramped up, B fills more carts, and each arm has its own page and buckets."""
    rng, day = np.random.default_rng(2), np.arange(ROWS) * 10 // ROWS
    arm = (rng.random(ROWS) < np.where(day < 3, 0.05, 0.5)).astype(int)
    cart = rng.random(ROWS) < 0.1 + 0.2 * arm
    bought = cart & (rng.random(ROWS) < 0.4)
    log = {"date": day, "arm": arm, "converted": bought, "cart": cart, "page": 7 + arm}
    log["weekday"] = np.array(list("MTWRFSU"))[day % 7]
    log["step"] = np.where(bought, "paid", np.where(cart, "cart", "home"))
    log["bucket_no"] = 50 * arm + rng.integers(50, size=ROWS)
    log["second"] = rng.integers(5000, size=ROWS)
    assert sortes.analyze(pl.DataFrame(log).sort(order)).winner == 1


def test_a_view_beside_its_purchase_is_no_failure():
    visitors = confounded(0, 2000).drop("country").with_row_index("who")
    views = visitors.with_columns(event=pl.lit("page_view"), converted=pl.col("converted") * 0)
    log = pl.concat([views, visitors.filter(converted=1).with_columns(event=pl.lit("purchase"))])
    words = {"reward": "event", "success_value": "purchase"}
    counted = log.group_by("arm", "event").len("n")
    for table, options in ((log, {}), (log, words), (counted, words | {"count": "n"})):
        with pytest.raises(InputError, match=r"judge by 'event'.*unit=.*unit='none'"):
            sortes.analyze(table, **options)
    assert sortes.analyze(log, unit="who").arms == sortes.analyze(visitors).arms
    assert sortes.analyze(views.with_columns(visitors["converted"])).arms
