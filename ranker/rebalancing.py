"""The two rebalancing steps of the ranking paper's Appendix B."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ranker.instances import Labels

DEFAULT_NEGATIVES = 32


def positive_weight(positives: float, negatives: float) -> float:
    """Eq. 8. It goes on the positives, as in the authors' code: on the negatives it would add imbalance."""
    return negatives / positives


class NegativeSampler:
    """Redraws each instance's negatives, so that a category is no likelier negative than positive."""

    def __init__(self, labels: Sequence[Labels], hierarchy_size: int, rate: float | None = None) -> None:
        positives = Counter(node for each in labels for node in each.positive)
        masked = Counter(node for each in labels for node in each.masked)
        self.categories = np.array(sorted(positives), dtype=np.int64)
        """Those that are ever positive. Eq. 9 gives every other one no weight."""
        positive = np.array([positives[node] for node in self.categories])
        negative = len(labels) - positive - np.array([masked[node] for node in self.categories])
        self._weights = positive / positive.sum() / np.maximum(negative, 1)
        self._size = hierarchy_size
        self._rate = min(1.0, DEFAULT_NEGATIVES / hierarchy_size) if rate is None else rate

    def weights(self, labels: Labels) -> NDArray[np.float64]:
        """Eq. 9 for each of `categories`, and zero for those that are not negative in this instance."""
        return np.where(np.isin(self.categories, [*labels.positive, *labels.masked]), 0, self._weights)

    def draw(self, labels: Labels, chance: np.random.Generator) -> Counter[int]:
        """How often each category was drawn, with replacement."""
        weights = self.weights(labels)
        if not weights.any():
            return Counter()
        draws = chance.binomial(self._size - len(labels.positive) - len(labels.masked), self._rate)
        return Counter(chance.choice(self.categories, draws, p=weights / weights.sum()).tolist())
