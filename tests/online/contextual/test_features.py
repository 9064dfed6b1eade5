"""Missing values, lists of categories, sparse rows, and features that come late."""

import enum
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from sortes import ContextualBandit, InputError
from sortes.online.contextual.contexts import as_batch
from sortes.online.contextual.features import Features

LINEAR = "linear-thompson"


def taught(contexts, best, **options):
    """A bandit that has seen both arms in each context, of which `best` pays."""
    bandit = ContextualBandit(2, agent=LINEAR, seed=0, **options)
    for x, good in list(zip(contexts, best, strict=True)) * 60:
        for arm in (0, 1):
            bandit.update(arm, arm == good, x)
    return bandit


def favourites(bandit, contexts):
    allocation = bandit.allocation_many(contexts)
    assert allocation.max(axis=1).min() > 0.95
    return allocation.argmax(axis=1).tolist()


@pytest.mark.parametrize("missing", [{}, {"age": None}, {"age": np.nan}, {"age": pd.NA}])
@pytest.mark.parametrize("first", [0, 1], ids=["missing first", "given first"])
def test_a_missing_number_is_learned_as_a_case_of_its_own(missing, first):
    contexts = [{"age": None, "n": 1}, {"age": 20, "n": 1}, {"age": 60, "n": 1}]
    bandit = taught(contexts[first:] + contexts[:first], np.roll([1, 0, 0], -first))
    assert favourites(bandit, [missing | {"n": 1}, {"age": 40, "n": 1}]) == [1, 0]
    assert bandit.choose(missing | {"n": 1}) == 1


def test_gaps_in_arrays_and_frames_are_missing():
    bandit = taught([np.array([1.0]), np.array([np.nan]), np.array([3.0])], [0, 1, 0])
    assert favourites(bandit, np.array([[np.nan], [2.0]])) == [1, 0]
    bandit = taught([{"city": "Oslo"}, {"city": None}], [0, 1])
    for frame in (pd.DataFrame, pl.DataFrame):
        assert favourites(bandit, frame({"city": [None, "Oslo"]})) == [1, 0]


def test_a_feature_may_list_categories():
    lists = [[], ["news", "sport"], ["news"], ("sport",)]
    bandit = taught([{"tags": tags} for tags in lists], [0, 1, 0, 1])
    assert bandit.choose({"tags": {"sport", "never seen"}}) == 1
    for frame in (dict, pd.DataFrame, pl.DataFrame):
        assert favourites(bandit, frame({"tags": [["news"], ["sport"]]})) == [0, 1]
    with pytest.raises(InputError, match="finite number"):
        ContextualBandit(2).choose({"embedding": [0.1, 0.2]})


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix, sparse.dok_array])
def test_sparse_rows_are_the_dense_ones(form):
    rows = np.eye(3) * [1, 2, 3]
    dense, packed = taught(rows, [0, 1, 1]), taught([form(row[None]) for row in rows], [0, 1, 1])
    assert np.allclose(packed.allocation_many(form(rows / 2)), dense.allocation_many(rows / 2))
    assert packed.allocation(sparse.coo_array(rows[1])) == pytest.approx(dense.allocation(rows[1]))


def test_sparse_rows_may_be_far_wider_than_the_columns():
    rows = sparse.csr_array((np.full(50, 0.5), (np.arange(50), np.arange(50) * 5000)), (50, 2**18))
    bandit, best = ContextualBandit(2, agent=LINEAR), np.arange(50) % 2
    for arm in (0, 1) * 20:
        bandit.update_many([arm] * 50, best == arm, rows)
    assert favourites(bandit, rows) == best.tolist()
    assert bandit.choose(rows[[49]]) == 1
    with pytest.raises(InputError, match="features have names"):
        bandit.choose(sparse.csr_array((1, 2**17)))


def test_new_features_join_only_if_allowed():
    contexts = [{}, {"year": 2030}, {"year": 2020}, {"plan": "pro"}]
    bandit = taught(contexts, [0, 1, 0, 1], new_features=True)
    bandit = ContextualBandit.from_dict(json.loads(json.dumps(bandit.to_dict())))
    assert favourites(bandit, [x | {"unheard of": 1} for x in contexts]) == [0, 1, 0, 1]
    with pytest.raises(InputError, match="unknown feature 'year'"):
        taught(contexts, [0, 1, 0, 1])


NUMBERS = st.none() | st.floats(-1e3, 1e3)
LEVELS = st.none() | st.sampled_from("abcd") | st.lists(st.sampled_from("abcd"))
RECORDS = st.fixed_dictionaries({}, optional={"x": NUMBERS, "y": NUMBERS, "c": LEVELS})


@given(st.lists(RECORDS, min_size=1, max_size=6))
def test_columns_that_are_added_are_zero_for_earlier_contexts(records):
    features, rows = Features.create(as_batch(records[:1]), takes_new=True), []
    for record in records:
        grown = features.including(as_batch([record]))
        assert features.encode(record)[2] == (grown is not features)
        features = grown
        rows.append(features.encode(record)[0])
    padded = [row + [0] * (len(features.columns) - len(row)) for row in rows]
    assert features.encode_many(as_batch(records)).rows.tolist() == padded


def test_a_code_is_the_same_level_when_a_gap_has_made_it_a_float():
    def stores(*codes):
        return pd.DataFrame({"store": codes}).astype("category")

    bandit = taught([stores(10), stores(20)], [0, 1])
    assert bandit.allocation_many(stores(10, 20, None))[:2].diagonal().min() > 0.95
    assert bandit.allocation({"store": 20.0}) == bandit.allocation({"store": "20"})


def test_masked_entries_are_missing():
    bandit = taught([[1.0], [np.nan], [3.0]], [0, 1, 0])
    masked = np.ma.array([[2.0], [2.0]], mask=[[True], [False]])
    assert favourites(bandit, masked) == favourites(bandit, list(masked)) == [1, 0]


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_a_duration_is_refused_whatever_its_unit(unit):
    with pytest.raises(InputError, match="'wait' must be a finite number"):
        ContextualBandit(2).choose_many({"wait": np.array([1, 2], f"m8[{unit}]")})


def test_a_member_of_an_enum_is_the_text_that_it_equals():
    device = enum.Enum("Device", {"PHONE": "phone"}, type=str)
    bandit = ContextualBandit(2, agent="linear-thompson")
    bandit.update_many([0, 1], [0, 1], [{"device": device.PHONE}, {"device": "phone"}])
    assert [column["level"] for column in bandit.to_dict()["columns"]] == ["phone"]
