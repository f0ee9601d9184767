"""Wrote the two files beside it: a model that returns its picture. Run it with Paddle 3.2.2, in this folder."""

import os
from pathlib import Path

os.environ["FLAGS_enable_pir_api"] = "0"  # noqa: SIM112 (the older format, which every release loads)

import paddle

paddle.enable_static()
picture = paddle.static.data("image", [-1, 3, -1, -1], "float32")
one = paddle.create_parameter([1], "float32", default_initializer=paddle.nn.initializer.Constant(1))
output = picture * one
executor = paddle.static.Executor(paddle.CPUPlace())
executor.run(paddle.static.default_startup_program())
paddle.static.save_inference_model("./inference", [picture], [output], executor)

# Each operation records the paths of the Python files that made it.
program = paddle.static.deserialize_program(Path("inference.pdmodel").read_bytes())
for operation in program.global_block().ops:
    operation._remove_attr("op_callstack")
Path("inference.pdmodel").write_bytes(program.desc.serialize_to_string())
