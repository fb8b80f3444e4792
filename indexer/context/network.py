"""The scope network: bidirectional recurrent layers that give each token a role on each axis.

Shipped weights and activations lie on a grid coarse enough that every matrix product is exact in
float32. A sentence's result therefore cannot depend on what else is in the batch.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from indexer.context.tags import AXIS_COUNT

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]
Weights = dict[str, Floats]

OUTSIDE, BEFORE_CUE, CUE, AFTER_CUE = range(4)
ROLE_COUNT = 4
LAYERS = 2

WEIGHT_STEP = 1 / 64
_ROUNDER = np.float32(1.5 * 2**16)  # adding and subtracting it rounds to a multiple of 1/128


class Packing:
    """Sequences laid out step by step, longest first, once forward and once backward."""

    def __init__(self, lengths: Indices) -> None:
        order = np.argsort(-lengths, kind="stable")
        starts, sizes = (np.cumsum(lengths) - lengths)[order], lengths[order]
        step, sequence = np.nonzero(np.arange(sizes[0])[:, None] < sizes)
        self.tokens = np.stack([starts[sequence] + step, starts[sequence] + sizes[sequence] - 1 - step])
        self.counts: list[int] = np.bincount(step).tolist()

    def unpack(self, packed: Floats) -> Floats:
        """From (direction, step, width) to (token, direction, width)."""
        flat = np.empty((packed.shape[1], 2, packed.shape[2]), np.float32)
        flat[self.tokens[0], 0], flat[self.tokens[1], 1] = packed
        return flat


class Layer(NamedTuple):
    """What one layer computed, in packed order. Training needs all of it."""

    inputs: Floats
    gates: Floats
    cells: Floats
    outputs: Floats


@dataclass(frozen=True)
class Network:
    """`vocabulary` names the rows of the embedding table; `triggers` are the words that cues are made of."""

    vocabulary: list[str]
    triggers: frozenset[str]
    weights: Weights

    def scores(self, features: Indices, lengths: Indices) -> Floats:
        """A score for each token, axis and role, from each token's rows of the embedding table."""
        packing = Packing(lengths)
        values = _snapped(embed(self.weights, features))
        for depth in range(LAYERS):
            layer = recur(self.weights, depth, values, packing, snap=True)
            values = packing.unpack(layer.outputs).reshape(len(values), -1)
        return classify(self.weights, values)


def embed(weights: Weights, features: Indices) -> Floats:
    total = weights["embeddings"][features[0]]
    for rows in features[1:]:
        total += weights["embeddings"][rows]
    return np.tanh(total, out=total)


def recur(weights: Weights, depth: int, values: Floats, packing: Packing, *, snap: bool) -> Layer:
    """An LSTM with one gate for both input and forgetting, run in both directions at once."""
    recurrent = weights[f"recurrent{depth}"]
    inputs = values[packing.tokens]
    gates = inputs[None] @ weights[f"input{depth}"]
    gates += weights[f"bias{depth}"]
    cells, outputs = np.empty_like(gates[0]), np.empty_like(gates[0])
    cell = output = np.zeros((2, packing.counts[0], recurrent.shape[-1]), np.float32)
    start = 0
    for count in packing.counts:
        now = slice(start, start + count)
        gate = output[:, :count] @ recurrent
        gate += gates[:, :, now]
        np.tanh(gate, out=gate)
        gate[:2] += 1
        gate[:2] *= 0.5
        write, show, candidate = gate
        change = candidate - cell[:, :count]
        change *= write
        change += cell[:, :count]
        cell, output = change, change * show
        if snap:
            _snapped(output)
        else:
            gates[:, :, now], cells[:, now] = gate, cell
        outputs[:, now] = output
        start += count
    return Layer(inputs, gates, cells, outputs)


def classify(weights: Weights, values: Floats) -> Floats:
    return (values @ weights["output"] + weights["output_bias"]).reshape(-1, AXIS_COUNT, ROLE_COUNT)


def on_grid(weights: Weights) -> Weights:
    """The weights as they are stored: one byte each."""
    step = np.float32(WEIGHT_STEP)
    return {name: np.clip(np.round(values / step), -127, 127) * step for name, values in weights.items()}


def _snapped(values: Floats) -> Floats:
    values += _ROUNDER
    values -= _ROUNDER
    return values
