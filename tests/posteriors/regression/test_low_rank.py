import numpy as np
import pytest

from sortes.posteriors.regression.low_rank import from_low_rank


@pytest.mark.parametrize(("rank", "scale"), [(0, 1), (3, 1), (5, 1e3), (6, 1)])
def test_the_square_root_is_that_of_the_inverse_precision(rank, scale):
    random = np.random.default_rng(rank)
    rows = scale * random.normal(size=(9, rank)) @ random.normal(size=(rank, 12))
    gram, variances, root = rows.T @ rows, random.uniform(0.1, 3, 12), np.zeros((12, 12))
    fits = from_low_rank(np.triu(gram), variances, np.zeros((5, 12)), root, np.zeros((2, 12)))
    assert fits == (rank <= 5)
    if fits:
        assert np.allclose(root @ root.T, np.linalg.inv(np.diag(1 / variances) + gram), atol=1e-7)
