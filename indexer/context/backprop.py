"""The scope network's gradients and optimiser, in numpy so that a site can retrain without torch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.context.network import (
    LAYERS,
    ROLE_COUNT,
    Floats,
    Indices,
    Layer,
    Packing,
    Weights,
    classify,
    embed,
    recur,
)
from indexer.context.tags import AXIS_COUNT

EMBEDDING_WIDTH = 64
LAYER_WIDTH = 64


class Batch(NamedTuple):
    """`allowed` says which roles each token may have on each axis. All four means that it is unlabelled."""

    features: Indices
    lengths: Indices
    allowed: NDArray[np.bool_]


class Gradients(NamedTuple):
    """The embedding table's gradient covers only `rows`."""

    loss: float
    rows: Indices
    weights: Weights


def initial_weights(chance: np.random.Generator) -> Weights:
    """Weights with an empty embedding table."""

    def drawn(*shape: int) -> Floats:
        return chance.normal(0, shape[-2] ** -0.5, shape).astype(np.float32)

    weights = {
        "embeddings": np.zeros((0, EMBEDDING_WIDTH), np.float32),
        "output": drawn(2 * LAYER_WIDTH, AXIS_COUNT * ROLE_COUNT),
        "output_bias": np.tile(np.array([1.5, -0.5, -0.5, 0], np.float32), AXIS_COUNT),
    }
    for depth in range(LAYERS):
        weights[f"input{depth}"] = drawn(3, 2, 2 * LAYER_WIDTH if depth else EMBEDDING_WIDTH, LAYER_WIDTH)
        weights[f"recurrent{depth}"] = drawn(3, 2, LAYER_WIDTH, LAYER_WIDTH) / 2
        weights[f"bias{depth}"] = np.zeros((3, 2, 1, LAYER_WIDTH), np.float32)
        weights[f"bias{depth}"][0] = np.linspace(-1.5, 0.5, LAYER_WIDTH)  # some cells start with long memory
    return weights


def gradients(weights: Weights, batch: Batch, dropout: float, chance: np.random.Generator) -> Gradients:
    """The gradient of minus the log probability that each token has an allowed role."""
    packing = Packing(batch.lengths)
    values = embedded = embed(weights, batch.features)
    masks, layers = [], []
    for depth in range(LAYERS + 1):
        masks.append((chance.random(values.shape, np.float32) >= dropout) / np.float32(1 - dropout))
        values = values * masks[-1]
        if depth < LAYERS:
            layers.append(recur(weights, depth, values, packing, snap=False))
            values = packing.unpack(layers[-1].outputs).reshape(len(values), -1)

    scores = np.exp(np.clip(classify(weights, values), -30, 30))
    wanted = scores * batch.allowed
    total, total_wanted = scores.sum(2, keepdims=True), wanted.sum(2, keepdims=True)
    error = (scores / total - wanted / total_wanted).reshape(len(values), -1)
    found = {"output": values.T @ error, "output_bias": error.sum(0)}
    error = error @ weights["output"].T * masks[-1]
    for depth in reversed(range(LAYERS)):
        error = _through_layer(weights, depth, layers[depth], packing, error, found) * masks[depth]

    error *= 1 - embedded**2
    order = np.argsort(batch.features, axis=None)
    rows, firsts = np.unique(batch.features.ravel()[order], return_index=True)
    found["embeddings"] = np.add.reduceat(error[order % len(error)], firsts)
    return Gradients(float(np.log(total / total_wanted).sum()), rows, found)


def _through_layer(
    weights: Weights, depth: int, layer: Layer, packing: Packing, error: Floats, found: Weights
) -> Floats:
    """Add the layer's gradients to `found`, and return the error of its input."""
    counts = np.array(packing.counts)
    earlier = np.arange(counts[0], counts.sum()) - np.repeat(counts[:-1], counts[1:])
    write, show, candidate = layer.gates
    change = candidate.copy()
    change[:, counts[0] :] -= layer.cells[:, earlier]
    keep = 1 - write
    slopes = np.stack(
        [2 * change * write * keep, 2 * layer.cells * show * (1 - show), write * (1 - candidate**2)]
    )
    output_error = error.reshape(len(error), 2, -1)[packing.tokens, [[0], [1]]]
    backward = np.ascontiguousarray(weights[f"recurrent{depth}"].swapaxes(2, 3))
    from_output = from_cell = output_error[:, :0]
    end = len(error)
    for count in reversed(packing.counts):
        now = slice(end - count, end)
        output = output_error[:, now]
        output[:, : from_output.shape[1]] += from_output
        cell = output * show[:, now]
        cell[:, : from_cell.shape[1]] += from_cell
        slopes[::2, :, now] *= cell
        slopes[1, :, now] *= output
        from_output, from_cell = (slopes[:, :, now] @ backward).sum(0), cell * keep[:, now]
        end -= count
    found[f"bias{depth}"] = slopes.sum(2, keepdims=True)
    found[f"input{depth}"] = layer.inputs.swapaxes(1, 2) @ slopes
    found[f"recurrent{depth}"] = layer.outputs[:, earlier].swapaxes(1, 2) @ slopes[:, :, counts[0] :]
    input_error: Floats = packing.unpack((slopes @ weights[f"input{depth}"].swapaxes(2, 3)).sum(0)).sum(1)
    return input_error


class Adam:
    """Adam with weight decay, changing only the embedding rows that a batch used."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._mean = {name: np.zeros_like(values) for name, values in weights.items()}
        self._square = {name: np.zeros_like(values) for name, values in weights.items()}

    def step(self, found: Gradients, rate: float) -> None:
        for name, gradient in found.weights.items():
            rows = found.rows if name == "embeddings" else slice(None)
            mean = self._mean[name][rows] = 0.9 * self._mean[name][rows] + 0.1 * gradient
            square = self._square[name][rows] = 0.99 * self._square[name][rows] + 0.01 * gradient**2
            values = self._weights[name][rows] * (1 - 0.03 * rate) - rate * mean / (np.sqrt(square) + 1e-3)
            self._weights[name][rows] = np.clip(values, -1.98, 1.98)
