import numpy as np
import pytest

from chartsift.query_api.evidence.scoring import best_first


@pytest.mark.parametrize("count", [0, 1, 300, 301, 2000])
def test_it_gives_the_order_of_a_whole_stable_sort(count):
    scores = np.random.default_rng(count).integers(0, 40, count).astype(np.float32)
    assert list(best_first(scores)) == np.argsort(-scores, kind="stable").tolist()
