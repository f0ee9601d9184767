"""A stand-in for Paddle's API as far as the self-test uses it, for the builds that cannot be had or run here.

It computes with the self-test's own NumPy formulas, so it shows how the wizard reacts, and nothing about numbers.
STANDIN_PADDLE: "cpu-fallback" makes a GPU build compute on the CPU, "hang" makes the import hang, "two-gpus" adds
a second GPU, and "second-gpu-bad" one whose matmul returns zeros. "bad-half" does that in half precision only, and
"maxwell-bad-half" on a card that has none. "no-cublas" cannot start cuBLAS, and "wsl" fails for no known reason
after WSL's harmless warning.
"""

import os
import pickle
import sys
import time
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace as Namespace

import numpy as np

from . import version

__version__ = version.full_version
_mood = os.environ.get("STANDIN_PADDLE", "")
_state = Namespace(device="cpu", random=None)
if _mood == "hang":
    time.sleep(600)


def _formulas():
    return import_module("paddle_wizard_probes.stages.reference")


class Tensor:
    def __init__(self, value, function=None, inputs=()):
        self.value, self._function, self._inputs, self.grad = np.asarray(value), function, inputs, None
        self.place = Namespace(is_gpu_place=lambda: _state.device != "cpu")

    def backward(self, upstream=1.0):
        self.grad = Tensor(upstream)
        if self._function:
            slopes = _formulas().gradients(self._function, [tensor.value for tensor in self._inputs], upstream)
            for tensor, slope in zip(self._inputs, slopes, strict=True):
                tensor.backward(slope)

    def __mul__(self, other):
        return _apply(lambda a: a * other.value, self)

    def __add__(self, other):
        return Tensor(self.value + getattr(other, "value", other))

    def __float__(self):
        return self.value.item()

    def sum(self):
        return _apply(np.sum, self)

    def reshape(self, shape):
        return Tensor(self.value.reshape(shape))

    def astype(self, dtype):
        return Tensor(self.value.astype(dtype))

    def numpy(self):
        return self.value

    def set_value(self, value):
        self.value = value


def _apply(function, *tensors):
    return Tensor(function(*(tensor.value for tensor in tensors)), function, tensors)


class _Layer:
    def __init__(self, count, forward):
        self._parameters, self._forward = [Tensor(0) for _ in range(count)], forward
        self.weight, self.bias = self._parameters[:2]

    def parameters(self):
        return self._parameters

    def __call__(self, x):
        return self._forward(x, *self._parameters)


def _sgd(learning_rate, parameters):
    def step():
        for parameter in parameters:
            parameter.set_value(parameter.value - learning_rate * parameter.grad.value)

    return Namespace(step=step, clear_grad=lambda: None)


def _conv(x, kernel, bias=None, groups=1):
    output = _apply(_formulas().conv if groups == 1 else _formulas().depthwise, x, kernel)
    return _apply(lambda a, b: a + b[:, None, None], output, bias) if bias else output


def _save_model(path, inputs, outputs, executor, program):
    Path("model.pdiparams").touch()
    _state.model = (*inputs, *outputs)


def _predictor(config):
    image, output = _state.model
    if config.onednn and version.cuda_version != "False" and __version__.startswith("3.3"):
        raise NotImplementedError("ConvertPirAttribute2RuntimeAttribute not support")

    def compute(tensor):
        return tensor._function(*map(compute, tensor._inputs)) if tensor._function else tensor.value

    handle = Namespace(copy_from_cpu=image.set_value, copy_to_cpu=lambda: compute(output))
    ends = {f"get_{end}_handle": lambda name: handle for end in ("input", "output")}
    return Namespace(run=_nothing, get_input_names=lambda: ["x"], get_output_names=lambda: ["y"], **ends)


class _Config:
    onednn = False

    def __init__(self, *files):
        self.disable_glog_info = self.enable_use_gpu = _nothing

    def enable_mkldnn(self):
        self.onednn = True


def _nothing(*arguments, **options):
    pass


def to_tensor(value, stop_gradient=True):
    return Tensor(value)


def matmul(a, b):
    if _mood == "no-cublas":
        raise OSError("(External) CUBLAS error(1). [Hint: 'CUBLAS_STATUS_NOT_INITIALIZED'.]")
    if _mood == "wsl":
        print("The third-party dynamic library (libcuda.so) is not configured correctly.", file=sys.stderr)
        raise RuntimeError("something new")
    product = a.value[:, :128] @ b.value[:128]  # The speed stage's large matrices need no true answer.
    if _mood.endswith("bad-half") and product.dtype == "float16":
        product *= 0
    return Tensor(product * (_mood != "second-gpu-bad" or _state.device != "gpu:1"))


def seed(number):
    _state.random = np.random.RandomState(number)


def randn(shape):
    return Tensor(_state.random.randn(*shape))


def save(values, path):
    Path(path).write_bytes(pickle.dumps({name: tensor.value for name, tensor in values.items()}))


def load(path):
    return {name: Tensor(value) for name, value in pickle.loads(Path(path).read_bytes()).items()}


def create_parameter(shape, dtype, default_initializer):
    return Tensor(default_initializer)


def is_compiled_with_cuda():
    return version.cuda_version != "False"


def set_device(name):
    _state.device = "cpu" if _mood == "cpu-fallback" else name


def get_device():
    return _state.device


def get_cudnn_version():
    """Opens cuDNN where Paddle does."""
    import ctypes

    site_packages = Path(__file__).parent.parent
    if __version__.startswith("2."):
        folders = [*os.environ.get("LD_LIBRARY_PATH", "").split(":"), site_packages / "paddle/libs"]
        places = [Path(folder, "libcudnn.so") for folder in folders if folder]
    else:
        places = site_packages.glob("nvidia/cudnn/lib/libcudnn.so.9")
    return next((ctypes.CDLL(str(place)).cudnnGetVersion() for place in places if place.exists()), None)


version.cudnn, version.cuda = lambda: version.cudnn_version, lambda: version.cuda_version
enable_static = disable_static = CPUPlace = _nothing
nn = Namespace(
    Linear=lambda *sizes: _Layer(2, lambda *tensors: _apply(lambda x, weight, bias: x @ weight + bias, *tensors)),
    LSTM=lambda *sizes: _Layer(4, lambda x, *ws: [_apply(lambda a: _formulas().lstm(a, *(w.value for w in ws)), x)]),
    initializer=Namespace(Assign=lambda value: value),
    functional=Namespace(
        conv1d=_conv,
        conv2d=_conv,
        interpolate=lambda x, scale_factor: _apply(lambda a: a.repeat(2, 2).repeat(2, 3), x),
        relu=lambda x: _apply(lambda a: a.clip(min=0), x),
        softmax=lambda x: _apply(_formulas().softmax, x),
        max_pool2d=lambda x, size: _apply(lambda a: _formulas().pool(a, np.max), x),
        avg_pool2d=lambda x, size: _apply(lambda a: _formulas().pool(a, np.mean), x),
        batch_norm=lambda x, mean, variance, *affine, training: _apply(_formulas().batch_norm, x, *affine),
        ctc_loss=lambda x, labels, *lengths, reduction: _apply(lambda a: _formulas().ctc_loss(a, labels.value), x),
        mse_loss=lambda y, target: _apply(lambda a: ((a - target.value) ** 2).mean(), y),
    ),
)
fft = Namespace(rfft=lambda x: _apply(np.fft.rfft, x), irfft=lambda x: _apply(np.fft.irfft, x))
linalg = Namespace(cholesky=lambda x: _apply(np.linalg.cholesky, x), svd=lambda x: map(Tensor, np.linalg.svd(x.value)))
optimizer = Namespace(SGD=_sgd)
static = Namespace(
    Program=_nothing,
    program_guard=lambda *programs: nullcontext(),
    data=lambda name, shape, dtype: Tensor(np.zeros(shape)),
    Executor=lambda place: Namespace(run=_nothing),
    save_inference_model=_save_model,
)
inference = sys.modules["paddle.inference"] = Namespace(
    Config=_Config,
    create_predictor=_predictor,
)
device = Namespace(
    cuda=Namespace(
        device_count=lambda: 2 if "gpu" in _mood and "CUDA_VISIBLE_DEVICES" not in os.environ else 1,
        get_device_capability=lambda: (5, 2) if "maxwell" in _mood else (8, 6),
        get_device_name=lambda gpu: "stand-in " + os.environ.get("CUDA_VISIBLE_DEVICES", "GPU"),
    )
)
