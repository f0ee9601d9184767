"""The stages of the self-test, in the order in which they run. This is the only list of them."""

import enum
from typing import Literal, Self

from paddle_wizard.model.text import Message, _

# driver: needs no Paddle. set-up: every process starts with these. numeric: they decide the verdict.
# cpu: uses the CPU whatever the device. libraries and speed: only for a GPU build. goal: a toolkit at work.
# neighbours: a project's packages and conda's, in one process with Paddle.
Group = Literal["driver", "set-up", "numeric", "cpu", "libraries", "speed", "neighbours", "goal"]
# A stage for each toolkit follows, in a process of its own.
TOOLKIT_PREFIX = "import-"


class StageId(enum.StrEnum):
    group: Group
    label: Message

    def __new__(cls, name: str, group: Group, label: Message) -> Self:
        stage = str.__new__(cls, name)
        stage._value_, stage.group, stage.label = name, group, label
        return stage

    DRIVER = "driver", "driver", _("A calculation through the driver alone")
    IMPORT = "import", "set-up", _("Loading Paddle")
    DEVICE = "device", "set-up", _("Selecting the device")
    # In layers, so that the first to fail points at the cause: Paddle's own kernels, cuBLAS, cuRAND, cuFFT,
    # cuSOLVER, cuDNN, the rest.
    ELEMENTWISE = "elementwise", "numeric", _("Elementwise arithmetic")
    MATMUL = "matmul", "numeric", _("Matrix multiplication")
    RANDOM = "random", "numeric", _("Random numbers")
    FFT = "fft", "numeric", _("A Fourier transform")
    LINALG = "linalg", "numeric", _("Linear algebra")
    CONV1D = "conv1d", "numeric", _("1-D convolution, forward and backward")
    CONV2D = "conv2d", "numeric", _("2-D convolution, forward and backward")
    DEPTHWISE = "depthwise", "numeric", _("Depthwise convolution, forward and backward")
    POOLING = "pooling", "numeric", _("Pooling")
    SOFTMAX = "softmax", "numeric", _("Softmax")
    BATCH_NORM = "batch-norm", "numeric", _("Batch normalisation")
    LSTM = "lstm", "numeric", _("A recurrent network (LSTM)")
    CTC_LOSS = "ctc-loss", "numeric", _("CTC loss")
    HALF = "half", "numeric", _("Half precision, as far as the device has it")
    TRAINING = "training", "numeric", _("A few training steps")
    SCALAR = "scalar", "numeric", _("Reading a number from a tensor")
    SAVE_LOAD = "save-load", "numeric", _("Saving and loading")
    INFERENCE = "inference", "numeric", _("Running a saved model")
    ONEDNN = "onednn", "cpu", _("Running a saved model on the CPU with oneDNN")
    # After the numbers, since loading a library by hand could hide that Paddle cannot find it.
    CUDNN = "cudnn", "libraries", _("Loading every part of cuDNN")
    LIBRARIES = "libraries", "libraries", _("Loading NVIDIA's other libraries")
    SPEED = "speed", "speed", _("Measuring the GPU against the CPU")
    AFTER_PADDLE = "after-paddle", "neighbours", _("Loading the other packages after Paddle")
    BEFORE_PADDLE = "before-paddle", "neighbours", _("Loading the other packages before Paddle")

    WORK = "work", "goal", _("Trying a toolkit's work")
    PICTURE = "picture", "goal", _("Opening your picture")
    READ = "read", "goal", _("Reading text from a picture")


USING_CUDNN = (StageId.CONV1D, StageId.CONV2D, StageId.POOLING, StageId.SOFTMAX, StageId.BATCH_NORM, StageId.LSTM)


def stages_in(*groups: Group) -> list[StageId]:
    return [stage for stage in StageId if stage.group in groups]


def stage_name(stage_id: str) -> Message:
    labels = {str(stage): stage.label for stage in StageId}
    return labels.get(stage_id) or _("Loading {module}", module=stage_id.removeprefix(TOOLKIT_PREFIX))
