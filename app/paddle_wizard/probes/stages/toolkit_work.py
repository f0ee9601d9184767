"""A small piece of each toolkit's own work, with models that are made on the spot. Nothing is downloaded."""

import importlib.util
import os
import time
from typing import Any, Callable

import numpy as np
import paddle

from . import Facts, StageError
from .reading import task
from .startup import refuse_network

_YOLO = """
architecture: YOLOv3
num_classes: 3
YOLOv3: {backbone: MobileNet, neck: YOLOv3FPN, yolo_head: YOLOv3Head, post_process: BBoxPostProcess}
MobileNet: {scale: 0.25, feature_maps: [4, 6, 13]}
YOLOv3Head: {loss: YOLOv3Loss}
BBoxPostProcess:
  decode: {name: YOLOBox, conf_thresh: 0.0, downsample_ratio: 32, clip_bbox: true}
  nms: {name: MultiClassNMS, keep_top_k: 10, score_threshold: 0.0, nms_threshold: 0.45, nms_top_k: 100}
"""
_CLASSIFIER = """
Global: {model_name: PP-LCNet_x1_0}
PreProcess:
  transform_ops:
  - ResizeImage: {resize_short: 8}
  - CropImage: {size: 8}
  - NormalizeImage: {mean: [0.0, 0.0, 0.0], std: [1.0, 1.0, 1.0], scale: 0.00392156862745098, order: '', channel_num: 3}
  - ToCHWImage: null
PostProcess:
  Topk: {topk: 3, label_list: [red, green, blue]}
"""


def run() -> Facts:
    refuse_network()
    asked, start = task(), time.perf_counter()
    paddle.set_device(asked["device"])
    paddle.seed(1)
    done = globals()[asked["check"]]() is not False
    return {"seconds": time.perf_counter() - start} if done else {}


def paddlenlp() -> None:
    from paddlenlp.transformers import ErnieConfig, ErnieForSequenceClassification, ErnieTokenizer

    words = ["[PAD]", "[CLS]", "[SEP]", "[MASK]", "[UNK]", "\u5f88", "\u597d", "\u5dee"]
    tokenizer = ErnieTokenizer(_written("vocab.txt", "\n".join(words)))
    tokens = tokenizer([words[5] + words[6], words[5] + words[7]])["input_ids"]
    _require(tokens == [[1, 5, 6, 2], [1, 5, 7, 2]], f"the tokens are {tokens}")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    model = ErnieForSequenceClassification(ErnieConfig(vocab_size=len(words), num_labels=2, **sizes, **dropout))
    _learn(model, lambda: model(paddle.to_tensor(tokens)), [0, 1])


def paddledet() -> None:
    from ppdet.core.workspace import create, load_config
    from ppdet.modeling.layers import MultiClassNMS

    model = create(load_config(_written("yolo.yml", _YOLO)).architecture)
    model.eval()
    size, scale = paddle.to_tensor([[64.0, 64.0]]), paddle.to_tensor([[1.0, 1.0]])
    found = model({"image": paddle.rand([1, 3, 64, 64]), "im_shape": size, "scale_factor": scale})["bbox"].numpy()
    _require(found.shape == (10, 6) and found[:, 2:].min() >= 0 and found[:, 2:].max() <= 64, f"the boxes are {found}")

    boxes = paddle.to_tensor([[[0.0, 0, 10, 10], [1, 1, 11, 11], [30, 30, 40, 40]]])
    kept = MultiClassNMS(nms_threshold=0.5)(boxes, paddle.to_tensor([[[0.9, 0.8, 0.7]]]))[0].numpy()
    _require(kept[:, 2].tolist() == [0, 30], f"NMS kept {kept}")


def paddleclas() -> None:
    from paddleclas.ppcls.arch.backbone import PPLCNet_x0_25

    model, pictures = PPLCNet_x0_25(class_num=2), paddle.rand([4, 3, 32, 32])
    _learn(model, lambda: model(pictures), [0, 1, 1, 0])


def paddlex() -> bool:
    """False without its optional packages, with which alone it opens pictures."""
    if not importlib.util.find_spec("cv2"):
        return False
    from paddlex import create_model

    _save_colour_classifier("classifier/inference")
    _written("classifier/inference.yml", _CLASSIFIER)
    model = create_model(model_name="PP-LCNet_x1_0", model_dir="classifier", device=task()["device"])
    blue, green, red = 10, 60, 250
    (result,) = model.predict(np.full((8, 8, 3), (blue, green, red), "uint8"))
    expected = np.exp(np.array([red, green, blue]) / 255)
    scores = dict(zip(result["label_names"], result["scores"]))
    matches = np.allclose([scores[name] for name in ("red", "green", "blue")], expected / expected.sum(), atol=2e-3)
    _require(matches, f"the scores are {scores}")
    return True


def _save_colour_classifier(path: str) -> None:
    """Its scores are the softmax of a picture's mean colour."""
    paddle.enable_static()
    main, startup = paddle.static.Program(), paddle.static.Program()
    with paddle.static.program_guard(main, startup):
        picture = paddle.static.data("x", [-1, 3, 8, 8], "float32")
        same = paddle.nn.initializer.Assign(np.eye(3, dtype="float32").reshape(3, 3, 1, 1))
        colours = paddle.nn.functional.conv2d(
            picture, paddle.create_parameter([3, 3, 1, 1], "float32", default_initializer=same)
        )
        # Real models scale their pictures up too, and the oneDNN fault of 3.3 shows only there.
        colours = paddle.nn.functional.interpolate(colours, scale_factor=2.0)
        scores = paddle.nn.functional.softmax(colours.mean(axis=[2, 3]))
        executor = paddle.static.Executor(paddle.CPUPlace())
        executor.run(startup)
        paddle.static.save_inference_model(os.path.abspath(path), [picture], [scores], executor, program=main)
    paddle.disable_static()


def _learn(model: Any, forward: Callable[[], Any], labels: Any) -> None:
    optimizer, losses = paddle.optimizer.Adam(0.003, parameters=model.parameters()), []
    for _step in range(100):
        loss = paddle.nn.functional.cross_entropy(forward(), paddle.to_tensor(labels, "int64"))
        losses.append(loss.numpy().item())
        if losses[-1] < 0.1:
            return
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
    raise StageError("wrong-results", f"the loss went from {losses[0]} to {losses[-1]}")


def _written(name: str, text: str) -> str:
    with open(name, "w", encoding="utf-8") as file:
        file.write(text)
    return name


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise StageError("wrong-results", otherwise)
