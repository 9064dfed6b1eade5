import json
from collections import namedtuple

import numpy as np
import pytest

from sortes import InputError
from sortes.core.labels import Labels, from_json, to_json


def test_names_come_back_from_json_with_their_types():
    names = Labels("state", ["a", 3, 9.99, 2.0, (0, 1), ("x", (1.5, True)), ()]).names
    again = Labels("state", from_json(json.loads(json.dumps(to_json(names))))).names
    assert repr(again) == repr(names)


def test_names_are_kept_in_plain_types():
    cell = namedtuple("cell", "row column")
    names = Labels("state", [np.float64(0.5), cell(np.int64(1), np.str_("b"))]).names
    assert repr(names) == "(0.5, (1, 'b'))"


def test_a_list_or_an_array_finds_its_tuple():
    labels = Labels("state", [(0, 0), (0, 1)])
    assert labels.index([0, 1]) == labels.index(np.array([0, 1])) == 1
    for stranger in ([0, 2], [{}], np.zeros((2, 2)), {}):
        with pytest.raises(InputError, match="unknown state"):
            labels.index(stranger)


def test_take_keeps_tuples_whole():
    labels = Labels("arm", [(0, 0), (0, 1)])
    assert labels.take(np.array([1, 0, 1])) == [(0, 1), (0, 0), (0, 1)]


@pytest.mark.parametrize("name", [True, None, float("nan"), (1, None), (1, [2]), [1], b"a"])
def test_other_names_are_refused(name):
    with pytest.raises(InputError, match="arm names are"):
        Labels("arm", ["a", name])


def test_equal_numbers_are_one_name():
    with pytest.raises(InputError, match="twice"):
        Labels("arm", [1, 1.0])
