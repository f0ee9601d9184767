"""A stand-in for PaddleOCR 3, for what the real one cannot show quickly or without a GPU.

It "reads" what its recogniser's inference.yml says. STANDIN_OCR: "blind-gpu" finds nothing on a GPU, "crash" aborts,
and "choking" fails on the user's own picture.
"""

import struct

import pytest

from paddle_wizard.goals.reading import known_lines
from tests.helpers import ocr_models
from tests.helpers.wheels import Wheel, make_wheel

DET, REC = "PP-OCRv9_tiny_det", "PP-OCRv9_tiny_rec"
PIPELINE = f"SubModules:\n  TextDetection:\n    model_name: {DET}\n  TextRecognition:\n    model_name: {REC}\n"
CODE = f"""
import os
from pathlib import Path

import numpy


class PaddleOCR:
    def __init__(self, device):
        cache = Path(os.environ.get("PADDLE_PDX_CACHE_HOME") or Path.home() / ".paddlex")
        self.lines = (cache / "official_models/{REC}/inference.yml").read_text(encoding="utf-8").splitlines()
        if os.environ.get("STANDIN_OCR") == "crash":
            os.abort()
        if (os.environ.get("STANDIN_OCR"), device) == ("blind-gpu", "gpu"):
            self.lines = []

    def predict(self, path):
        picture = numpy.zeros((8, 8, 3), "uint8")
        if not path.endswith("sample.png"):
            from PIL import Image

            assert os.environ.get("STANDIN_OCR") != "choking"
            picture = numpy.array(Image.open(path))[:, :, ::-1]
        box = [(1, 1), (5, 1), (5, 5), (1, 5)]
        return [dict(rec_texts=self.lines, rec_polys=[box], doc_preprocessor_res=dict(output_img=picture))]
"""


def tensor(*shape):
    """As Paddle writes one of float32, for sides under 128."""
    description = bytes([8, 5, *(byte for side in shape for byte in (16, side))])
    count = 1
    for side in shape:
        count *= side
    return bytes(16) + struct.pack("<i", len(description)) + description + b"\1" * 4 * count


def model_files(says=None):
    text = "\n".join(says or known_lines()).encode()
    return {"inference.yml": text, "inference.json": b"{}", "inference.pdiparams": tensor(30, 20) + tensor(7)}


def models(says=None):
    return {DET: model_files(), REC: model_files(says)}


def toolkit_wheels(paddlex="3.7.2", requires=()):
    files = {"paddleocr/__init__.py": CODE, "paddleocr/_pipelines/ocr.py": ""}
    return (
        make_wheel("paddleocr", "3.7.0", ["paddlex", *requires], files),
        make_wheel(
            "paddlex", paddlex, files={"paddlex/__init__.py": "", "paddlex/configs/pipelines/OCR.yaml": PIPELINE}
        ),
    )


@pytest.fixture
def ocr_index(index, fetch_real):
    pillow = fetch_real("pillow", "12.0.0")
    index.publish(*toolkit_wheels(requires=["pillow"]), Wheel("pillow", pillow.name, pillow.read_bytes()))
    return index


@pytest.fixture
def model_host(serve):
    return ocr_models.publish_archives(serve(), models())
