"""Reads pictures with a toolkit's default pipeline, as the user's own first script would."""

import json
import os
import time
from typing import Any, Callable, Iterator, List, Tuple

from . import Facts, StageError
from .startup import refuse_network

# From a picture's path to its lines, their boxes, and the picture that the boxes belong to, in BGR.
Reader = Callable[[str], Tuple[List[str], Any, Any]]
# PaddleOCR scales a larger picture down to this anyway.
LONGEST_SIDE = 4000


def task() -> Any:
    return json.loads(os.environ["PADDLE_WIZARD_TASK"])


def paddleocr3(on_gpu: bool) -> Reader:
    from paddleocr import PaddleOCR

    return _pipeline_reader(PaddleOCR(device="gpu" if on_gpu else "cpu"), lambda page: page)


def structure(on_gpu: bool) -> Reader:
    from paddleocr import PPStructureV3

    return _pipeline_reader(PPStructureV3(device="gpu" if on_gpu else "cpu"), lambda page: page["overall_ocr_res"])


def _pipeline_reader(pipeline: Any, text_of: Callable[[Any], Any]) -> Reader:
    def read(path: str) -> Tuple[List[str], Any, Any]:
        (page,) = pipeline.predict(path)
        # The boxes are on the picture as it was turned and flattened.
        return text_of(page)["rec_texts"], text_of(page)["rec_polys"], page["doc_preprocessor_res"]["output_img"]

    return read


def paddleocr2(on_gpu: bool) -> Reader:
    from paddleocr import PaddleOCR

    ocr = PaddleOCR(use_gpu=on_gpu, use_angle_cls=True, show_log=False)

    def read(path: str) -> Tuple[List[str], Any, Any]:
        import cv2

        found = ocr.ocr(path)[0] or []
        return [text for _box, (text, _score) in found], [box for box, _text in found], cv2.imread(path)

    return read


def read_pictures() -> Iterator[Facts]:
    refuse_network()
    asked = task()
    read = globals()[asked["check"]](asked["device"] == "gpu")
    yield {"loaded": True}
    for picture, drawn in asked["pictures"]:
        start = time.perf_counter()
        lines, boxes, image = read(picture)
        seconds = time.perf_counter() - start
        if drawn:
            _draw(image, boxes, drawn)
        yield {picture: {"lines": [str(line) for line in lines], "seconds": seconds}}


def _draw(image: Any, boxes: Any, path: str) -> None:
    from PIL import Image, ImageDraw

    canvas = Image.fromarray(image[:, :, ::-1].copy())
    for box in boxes:
        corners = [(float(x), float(y)) for x, y in box]
        ImageDraw.Draw(canvas).line([*corners, corners[0]], fill="#e0242c", width=max(2, max(canvas.size) // 300))
    canvas.save(path)


def prepare_picture() -> None:
    """Upright, in plain colours, and under a name that OpenCV can open on Windows."""
    from PIL import Image, ImageOps

    asked = task()
    Image.MAX_IMAGE_PIXELS = None
    try:
        # Not every format that Pillow knows: for some it would start another program.
        image: Any = Image.open(asked["source"], formats=["PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF"])
        if image.width * image.height > asked["max_pixels"]:
            raise StageError("bad-input", f"{image.width} x {image.height}")
        if image.mode.startswith("I"):  # 16 bits of grey, which a plain conversion turns white
            image = image.convert("I").point(lambda value: value * (1 / 256))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError):
        raise StageError("bad-input", "") from None
    upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB").save(asked["target"])
