"""Wrote the files beside it. Run it with Paddle 3.2.2, in this folder.

identity returns its picture. one_box is a detector that always finds one box, around the test page's text.
"""

import os
from pathlib import Path

os.environ["FLAGS_enable_pir_api"] = "0"  # noqa: SIM112 (the older format, which every release loads)

import numpy
import paddle


def constant(values):
    values = numpy.array(values, "float32")
    return paddle.create_parameter(values.shape, "float32", default_initializer=paddle.nn.initializer.Assign(values))


def identity(picture):
    return [picture], [picture * constant([1])]


def one_box(picture):
    inputs = [picture, *(paddle.static.data(name, [-1, 2], "float32") for name in ("im_shape", "scale_factor"))]
    box = constant([[0, 0.99, 100, 100, 900, 700]]) + 0 * sum(each.mean() for each in inputs)
    return inputs, [box, paddle.cast(box[:, 0] + 1, "int32")]


paddle.enable_static()
for build in (identity, one_box):
    with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
        inputs, outputs = build(paddle.static.data("image", [-1, 3, -1, -1], "float32"))
        executor = paddle.static.Executor(paddle.CPUPlace())
        executor.run(paddle.static.default_startup_program())
        paddle.static.save_inference_model(f"./{build.__name__}", inputs, outputs, executor)
    # Each operation records the paths of the Python files that made it.
    saved = Path(f"{build.__name__}.pdmodel")
    program = paddle.static.deserialize_program(saved.read_bytes())
    for operation in program.global_block().ops:
        operation._remove_attr("op_callstack")
    saved.write_bytes(program.desc.serialize_to_string())
