"""Saves a small model and runs it through Paddle's inference engine, as PaddleOCR does.

It is a block of a mobile OCR network. On a GPU the engine fuses its convolution, bias and ReLU into one kernel of
cuDNN's, which nothing outside inference uses.
"""

import os

import numpy as np
import paddle
import paddle.inference

from . import StageError, reference
from .numerics import compare, numbers

# The engine fuses only where the channels come in fours.
_IMAGE, _KERNEL, _BIAS, _DEPTHWISE = numbers(1, 4, 12, 12), numbers(8, 4, 3, 3), numbers(8) * 4, numbers(8, 1, 3, 3)


def round_trip(kind: str, gpu: int, *, onednn: bool) -> None:
    program = _saved_model()
    config = paddle.inference.Config(program, "model.pdiparams")
    config.disable_glog_info()
    if kind == "gpu":
        config.enable_use_gpu(64, gpu)
    if onednn:
        config.enable_mkldnn()
    elif hasattr(config, "disable_mkldnn"):
        config.disable_mkldnn()
    try:
        predictor = paddle.inference.create_predictor(config)
        predictor.get_input_handle(predictor.get_input_names()[0]).copy_from_cpu(_IMAGE)
        predictor.run()
    except NotImplementedError as error:
        if onednn and "ConvertPirAttribute2RuntimeAttribute" in str(error):
            raise StageError("onednn-pir-bug", str(error)) from error
        raise
    output = predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu()
    activated = (reference.conv(_IMAGE, _KERNEL) + _BIAS[:, None, None]).clip(min=0)
    pooled = reference.pool(reference.depthwise(activated, _DEPTHWISE), np.max)
    compare("inference", output, pooled.repeat(2, axis=2).repeat(2, axis=3), kind)


def _saved_model() -> str:
    """The name of the program's file, which differs between Paddle 2 and 3."""
    if not os.path.exists("model.pdiparams"):
        # Built as a static graph, since paddle.jit.save takes a second and leaves files in the home folder.
        paddle.enable_static()
        try:
            _build_and_save()
        finally:
            paddle.disable_static()
    return "model.json" if os.path.exists("model.json") else "model.pdmodel"


def _build_and_save() -> None:
    main, startup = paddle.static.Program(), paddle.static.Program()
    with paddle.static.program_guard(main, startup):
        image = paddle.static.data("image", list(_IMAGE.shape), "float32")
        kernel, bias, depthwise = (
            paddle.create_parameter(list(a.shape), "float32", default_initializer=paddle.nn.initializer.Assign(a))
            for a in (_KERNEL, _BIAS, _DEPTHWISE)
        )
        layers = paddle.nn.functional
        activated = layers.relu(layers.conv2d(image, kernel, bias))
        pooled = layers.max_pool2d(layers.conv2d(activated, depthwise, groups=len(_DEPTHWISE)), 2)
        # The oneDNN fault of 3.3 shows only in an operation that takes a list of floats, such as this scale.
        output = layers.interpolate(pooled, scale_factor=2.0)
        executor = paddle.static.Executor(paddle.CPUPlace())
        executor.run(startup)
        paddle.static.save_inference_model(os.path.abspath("model"), [image], [output], executor, program=main)
