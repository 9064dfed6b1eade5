import numpy as np
import pytest

import sortes
from sortes.interfaces.assortment import AssortmentProblem


@pytest.mark.parametrize(
    ("offer", "words"),
    [([0, 1, 2], "capacity"), ([3], "not exist"), ([-1], "not exist"), ([1, 1], "twice")],
)
def test_an_impossible_offer_is_refused(offer, words):
    interaction = AssortmentProblem(items=3, capacity=2).interaction(None, None, None)
    interaction.check(np.array([0, 1]))
    interaction.check(np.array([1, 0]))
    with pytest.raises(sortes.InputError, match=words):
        interaction.check(np.array(offer))
