"""What Paddle's results must equal, in plain NumPy. No BLAS is used, so nothing is shared with Paddle."""

import itertools
from typing import Any, Callable, List, Sequence

import numpy as np

Array = Any


def matmul(a: Array, b: Array) -> Array:
    return np.einsum("ij,jk->ik", a, b)


def conv(image: Array, kernel: Array) -> Array:
    """In any number of dimensions, without padding."""
    sizes = [whole - part + 1 for whole, part in zip(image.shape[2:], kernel.shape[2:])]
    shape, strides = (*image.shape[:2], *kernel.shape[2:], *sizes), (*image.strides, *image.strides[2:])
    windows = np.lib.stride_tricks.as_strided(image, shape, strides)
    taps = "ij"[: len(sizes)]
    return np.einsum(f"nc{taps}...,oc{taps}->no...", windows, kernel)


def depthwise(image: Array, kernel: Array) -> Array:
    return np.concatenate([conv(image[:, [channel]], kernel[[channel]]) for channel in range(len(kernel))], axis=1)


def pool(image: Array, statistic: Callable[..., Array]) -> Array:
    """Over windows of two by two."""
    batch, channels, height, width = image.shape
    return statistic(image.reshape(batch, channels, height // 2, 2, width // 2, 2), axis=(3, 5))


def softmax(logits: Array) -> Array:
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


def rfft(signals: Array) -> Array:
    """By its definition, since NumPy and Paddle's CPU build share a library for the fast way."""
    length = signals.shape[1]
    return matmul(signals, np.exp(-2j * np.pi * np.outer(range(length), range(length // 2 + 1)) / length))


def batch_norm(image: Array, scale: Array, shift: Array) -> Array:
    mean, variance = (statistic((0, 2, 3), keepdims=True) for statistic in (image.mean, image.var))
    return (image - mean) / np.sqrt(variance + 1e-5) * scale[:, None, None] + shift[:, None, None]


def lstm(sequence: Array, input_weight: Array, hidden_weight: Array, input_bias: Array, hidden_bias: Array) -> Array:
    hidden = cell = np.zeros((len(sequence), hidden_weight.shape[1]))
    outputs = []
    for step in sequence.swapaxes(0, 1):
        gates = matmul(step, input_weight.T) + matmul(hidden, hidden_weight.T) + input_bias + hidden_bias
        admit, keep, _candidate, emit = np.split(1 / (1 + np.exp(-gates)), 4, axis=1)
        cell = keep * cell + admit * np.tanh(np.split(gates, 4, axis=1)[2])
        hidden = emit * np.tanh(cell)
        outputs.append(hidden)
    return np.stack(outputs, axis=1)


def ctc_loss(logits: Array, labels: Array) -> Array:
    """By its definition: add up every path that spells the label once repeats and blanks (0) are dropped."""
    chances = softmax(logits)
    steps, _batch, classes = logits.shape
    paths = np.array(list(itertools.product(range(classes), repeat=steps)))
    spelt = [[symbol for symbol, _run in itertools.groupby(path) if symbol] for path in paths.tolist()]
    losses = []
    for item, label in enumerate(labels.tolist()):
        matching = paths[[word == label for word in spelt]]
        losses.append(-np.log(chances[np.arange(steps), item, matching].prod(axis=1).sum()))
    return np.array(losses)


def gradients(function: Callable[..., Array], inputs: Sequence[Array], upstream: Array) -> List[Array]:
    """Of sum(function(*inputs) * upstream), found by nudging each number in double precision."""
    nudge = 1e-7
    inputs = [array.astype("float64") for array in inputs]
    before = function(*inputs)
    slopes = [np.zeros_like(array) for array in inputs]
    for array, slope in zip(inputs, slopes):
        for index in np.ndindex(array.shape):
            value = array[index]
            array[index] = value + nudge
            slope[index] = ((function(*inputs) - before) * upstream).sum() / nudge
            array[index] = value
    return slopes
