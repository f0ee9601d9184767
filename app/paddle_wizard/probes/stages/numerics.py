"""Makes Paddle compute on the chosen device, and compares every result with NumPy."""

import functools
import time
from typing import Any, Callable, Sequence

import numpy as np
import paddle

from . import Facts, StageError, reference
from .startup import require_place

Array = Any
Tensor = Any

# As a share of the largest expected value. Newer GPUs multiply in TF32, which keeps about three digits.
TOLERANCE = {"cpu": 1e-3, "gpu": 2e-2}


def compare(what: str, actual: Array, expected: Array, kind: str) -> None:
    if actual.shape != expected.shape:
        raise StageError("wrong-results", f"{what}: shape {actual.shape}, expected {expected.shape}")
    worst, allowed = abs(actual - expected).max(), TOLERANCE[kind] * abs(expected).max()
    # Written this way round so that NaN fails.
    if not worst <= allowed:
        raise StageError("wrong-results", f"{what}: differs from NumPy by {worst:.4g}, allowed {allowed:.4g}")


def numbers(*shape: int) -> Array:
    """Quarters, which are exact in every precision. The same on each run, whatever stages came before."""
    return (np.random.RandomState(shape).randint(-8, 9, shape) / 4).astype("float32")


class Numerics:
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def elementwise(self) -> None:
        a = numbers(64, 64)
        x, y = paddle.to_tensor(a), paddle.to_tensor(a.T.copy())
        self._compare("x * y + x + 1", x * y + x + 1, a * a.T + a + 1)

    def matmul(self) -> None:
        a, b = numbers(64, 96), numbers(96, 32)
        self._compare("matmul", paddle.matmul(paddle.to_tensor(a), paddle.to_tensor(b)), reference.matmul(a, b))

    def random(self) -> None:
        paddle.seed(7)
        first, second = paddle.randn([20000]), paddle.randn([20000])
        paddle.seed(7)
        self._compare("random numbers from the same seed", paddle.randn([20000]), first.numpy())
        a, b = first.numpy(), second.numpy()
        # Seven standard errors, which chance does not reach.
        if not all(abs(deviation) < 0.05 for deviation in (a.mean(), a.std() - 1, (a * b).mean())):
            raise StageError("wrong-results", f"randn: mean {a.mean():.3g}, standard deviation {a.std():.3g}")

    def fft(self) -> None:
        signal = numbers(4, 32)
        spectrum = paddle.fft.rfft(paddle.to_tensor(signal))
        self._compare("rfft", spectrum, reference.rfft(signal))
        self._compare("irfft", paddle.fft.irfft(spectrum), signal)

    def linalg(self) -> None:
        lower = np.tril(numbers(6, 6) / 2, -1) + 2 * np.eye(6, dtype="float32")
        matrix = reference.matmul(lower, lower.T)
        try:
            self._compare("cholesky", paddle.linalg.cholesky(paddle.to_tensor(matrix)), lower)
            left, values, right = (part.numpy() for part in paddle.linalg.svd(paddle.to_tensor(matrix)))
        except Exception as error:
            # On the CPU this is a library of its own, which OCR and most other models never load.
            if self.kind == "cpu" and "lapack" in str(error).lower():
                raise StageError("native-library-missing", str(error)) from error
            raise
        compare("svd", reference.matmul(left * values, right), matrix, self.kind)
        compare("svd, orthogonality", reference.matmul(left.T, left), np.eye(6), self.kind)

    def conv1d(self) -> None:
        self._both_ways("conv1d", paddle.nn.functional.conv1d, reference.conv, [numbers(2, 3, 10), numbers(4, 3, 3)])

    def conv2d(self) -> None:
        inputs = [numbers(2, 3, 7, 6), numbers(4, 3, 3, 3)]
        self._both_ways("conv2d", paddle.nn.functional.conv2d, reference.conv, inputs)

    def depthwise(self) -> None:
        convolve = functools.partial(paddle.nn.functional.conv2d, groups=4)
        self._both_ways("depthwise conv2d", convolve, reference.depthwise, [numbers(1, 4, 5, 5), numbers(4, 1, 3, 3)])

    def pooling(self) -> None:
        # No two are equal, so that every window has one maximum to take the gradient.
        image = (np.random.RandomState(0).permutation(48).reshape(1, 2, 4, 6) / 4).astype("float32")
        layers = paddle.nn.functional
        self._both_ways("max pool", lambda x: layers.max_pool2d(x, 2), lambda x: reference.pool(x, np.max), [image])
        self._both_ways("mean pool", lambda x: layers.avg_pool2d(x, 2), lambda x: reference.pool(x, np.mean), [image])

    def softmax(self) -> None:
        self._both_ways("softmax", paddle.nn.functional.softmax, reference.softmax, [numbers(4, 10)])

    def batch_norm(self) -> None:
        def normalise(image: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
            mean, variance = (paddle.to_tensor(np.full(3, value, "float32")) for value in (0, 1))
            return paddle.nn.functional.batch_norm(image, mean, variance, scale, shift, training=True)

        self._both_ways("batch norm", normalise, reference.batch_norm, [numbers(4, 3, 3, 3), *(numbers(2, 3) + 3)])

    def lstm(self) -> None:
        weights = [numbers(16, 3) / 2, numbers(16, 4) / 2, *(numbers(2, 16) / 2)]
        layer = paddle.nn.LSTM(3, 4)
        for parameter, value in zip(layer.parameters(), weights):
            parameter.set_value(value)
        self._both_ways("LSTM", lambda x: layer(x)[0], lambda x: reference.lstm(x, *weights), [numbers(2, 4, 3)])

    def ctc_loss(self) -> None:
        # Only these types are accepted, and NumPy 1 on Windows would default to others.
        labels, lengths = np.array([[1, 2], [2, 2]], "int32"), [np.full(2, count, "int64") for count in (4, 2)]

        def loss(logits: Tensor) -> Tensor:
            return paddle.nn.functional.ctc_loss(logits, *map(paddle.to_tensor, (labels, *lengths)), reduction="none")

        try:
            self._both_ways("CTC loss", loss, lambda logits: reference.ctc_loss(logits, labels), [numbers(4, 2, 3)])
        except Exception as error:
            # Paddle's CTC is a separately built library, which can lack a card that Paddle itself has.
            if self.kind == "gpu" and "warp-ctc" in str(error):
                raise StageError("warpctc-failure", str(error)) from error
            raise

    def half(self) -> None:
        def halved(array: Array) -> Tensor:
            return paddle.to_tensor(array).astype("float16")

        a, b = numbers(32, 48), numbers(48, 16)
        self._compare("float16", halved(a / 3).astype("float32"), a / 3)
        # A CPU build, or a card before compute capability 5.3, can only store such numbers.
        if self.kind == "gpu" and tuple(paddle.device.cuda.get_device_capability()) >= (5, 3):
            self._compare("float16 matmul", paddle.matmul(halved(a), halved(b)), reference.matmul(a, b))
            image, kernel = numbers(1, 8, 6, 6), numbers(8, 8, 3, 3)
            convolved = paddle.nn.functional.conv2d(halved(image), halved(kernel))
            self._compare("float16 conv2d", convolved, reference.conv(image, kernel))

    def training(self) -> None:
        inputs, weight, bias = numbers(16, 8), numbers(8, 4), numbers(4)
        targets = numbers(16, 4)
        # Large steps, so that weights that did not move cannot pass within the tolerance.
        rate = 0.5
        layer = paddle.nn.Linear(8, 4)
        layer.weight.set_value(weight)
        layer.bias.set_value(bias)
        optimizer = paddle.optimizer.SGD(learning_rate=rate, parameters=layer.parameters())
        losses = []
        for _step in range(5):
            loss = paddle.nn.functional.mse_loss(layer(paddle.to_tensor(inputs)), paddle.to_tensor(targets))
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            losses.append(loss.numpy().item())

            error = reference.matmul(inputs, weight) + bias - targets
            self._compare("loss", loss.reshape([1]), np.array([(error**2).mean()]))
            slope = 2 * error / error.size
            weight, bias = weight - rate * reference.matmul(inputs.T, slope), bias - rate * slope.sum(axis=0)
        self._compare("trained weight", layer.weight, weight)
        self._compare("trained bias", layer.bias, bias)
        if not all(later < earlier for earlier, later in zip(losses, losses[1:])):
            raise StageError("wrong-results", f"the loss does not fall: {losses}")

    def scalar(self) -> None:
        try:
            value = float(paddle.to_tensor([1.5]))
        except TypeError as error:
            # Training loops do this at every step, and it is what NumPy 2.4 breaks.
            raise StageError("numpy-incompatible", f"NumPy {np.__version__}: float(tensor): {error}") from error
        compare("float(tensor)", np.array(value), np.array(1.5), self.kind)

    def save_load(self) -> None:
        values = numbers(5, 7)
        paddle.save({"weight": paddle.to_tensor(values)}, "saved.pdparams")
        self._compare("a saved and loaded tensor", paddle.load("saved.pdparams")["weight"] + 0, values)

    def speed(self) -> Facts:
        matrix, gpu = numbers(2048, 2048), paddle.get_device()
        try:
            gpu_seconds = _time_matmul(matrix)
            paddle.set_device("cpu")
            return {"speedup": _time_matmul(matrix) / gpu_seconds}
        finally:
            paddle.set_device(gpu)

    def _both_ways(
        self, what: str, in_paddle: Callable[..., Tensor], in_numpy: Callable[..., Array], inputs: Sequence[Array]
    ) -> None:
        """Forward, and backward to each input."""
        tensors = [paddle.to_tensor(array, stop_gradient=False) for array in inputs]
        output, expected = in_paddle(*tensors), in_numpy(*inputs)
        self._compare(what, output, expected)
        upstream = numbers(1, *expected.shape)[0] + 0.125
        (output * paddle.to_tensor(upstream)).sum().backward()
        for place, slope in enumerate(reference.gradients(in_numpy, inputs, upstream)):
            self._compare(f"{what}, gradient {place + 1}", tensors[place].grad, slope)

    def _compare(self, what: str, tensor: Tensor, expected: Array) -> None:
        require_place(tensor, self.kind)
        compare(what, tensor.numpy(), expected, self.kind)


def _time_matmul(matrix: Array) -> float:
    """Seconds for one product. The first pays for start-up, and reading a number waits for the GPU."""
    x = paddle.to_tensor(matrix)
    paddle.matmul(x, x).sum().numpy()
    start, rounds = time.perf_counter(), 0
    while time.perf_counter() - start < 0.2:
        paddle.matmul(x, x).sum().numpy()
        rounds += 1
    return (time.perf_counter() - start) / rounds
