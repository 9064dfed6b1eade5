import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from sortes.numerics import arrays

vectors = st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=20).map(np.array)


@given(vectors)
def test_softmax_agrees_with_scipy_and_may_overwrite_its_input(logits):
    expected = special.softmax(logits)
    arrays.softmax(logits, logits)
    assert logits == pytest.approx(expected, abs=1e-14)


@given(vectors, st.floats(-5, 5))
def test_the_verbs_agree_with_numpy(x, a):
    y = x[::-1].copy()
    assert arrays.dot(x, y) == pytest.approx(x @ y, abs=1e-7)
    assert arrays.bounds(x) == (x.min(), x.max())
    arrays.axpy(y, a, x)
    assert y == pytest.approx(x[::-1] + a * x)
