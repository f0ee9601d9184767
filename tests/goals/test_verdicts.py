"""Goals from the command line, around stand-ins for Paddle and PaddleOCR."""

import json
import os
import sys

import pytest
from PIL import Image

from paddle_wizard.goals import model_checks, toolkit_cache
from paddle_wizard.system import windows_folders
from tests.helpers.machines import RTX_3060, saved
from tests.helpers.ocr_models import write_folders
from tests.helpers.standin_ocr import DET, REC, models, toolkit_wheels
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import install, install_options, run_in, snapshot, wizard

pytestmark = pytest.mark.slow


def goals(result):
    return {goal["id"]: goal["status"] for goal in result.json["goals"]}


def causes(result):
    return [(diagnosis["cause"], diagnosis["severity"]) for diagnosis in result.json["diagnoses"]]


def fix(env, source, index=None):
    options = ["--models", source, "--no-mirrors", "--index-url", index.url if index else "http://127.0.0.1:9"]
    return wizard("doctor", "--env", env, "--fix", *options, "--yes", "--json")


@pytest.fixture
def proven(tmp_path, ocr_index, model_host):
    result = install(tmp_path / "env", ocr_index, "--goal", "ocr", "--models", model_host.url)
    assert (result.summary, goals(result), causes(result)) == ((0, "ok", "cpu-verified"), {"ocr": "passed"}, [])
    return tmp_path / "env"


@pytest.mark.parametrize(
    "source", [["--no-models"], [], ["--models", "http://127.0.0.1:9"]], ids=["none", "no host", "dead"]
)
def test_without_models_the_install_succeeds_and_the_advice_gets_them(source, tmp_path, ocr_index, model_host):
    result = install(tmp_path / "env", ocr_index, "--with", "paddleocr", *source)

    assert (result.summary, goals(result)) == ((0, "ok", "cpu-verified"), {"ocr": "untested"})
    assert causes(result) == [("model-missing", "warning"), *[("network-error", "warning")] * (len(source) == 2)]
    command = result.json["diagnoses"][0]["actions"][0]["command"]
    later = wizard(*command[1:], "--models", model_host.url, "--yes", "--json")
    assert (later.code, goals(later), later.json["repaired"]) == (0, {"ocr": "passed"}, ["model-missing"])


def test_a_misreading_fails_the_goal_but_not_paddle_and_a_repair_cures_it(tmp_path, ocr_index, model_host):
    bad = write_folders(tmp_path / "bad", models(["Paddle reads every word on this page"]))
    result = install(tmp_path / "env", ocr_index, "--with", "paddleocr", "--models", bad)

    assert (result.summary, goals(result)) == ((1, "failed", "wrong-text"), {"ocr": "failed"})
    assert result.json["selftest"]["verdict"] == "cpu-verified"
    assert fix(tmp_path / "env", bad).summary == (1, "failed", "wrong-text")
    assert goals(fix(tmp_path / "env", model_host.url)) == {"ocr": "passed"}


def test_the_doctor_names_and_mends_models_and_font_with_no_index(proven, model_host, model_cache):
    det, rec = (model_cache / "official_models" / name for name in (DET, REC))
    weights = (rec / "inference.pdiparams").read_bytes()
    damages = [
        ("error", "is empty", lambda: [file.unlink() for file in det.iterdir()]),
        ("error", "cut short", lambda: (rec / "inference.pdiparams").write_bytes(weights[:999])),
        ("warning", "changed after", lambda: (rec / "inference.pdiparams").write_bytes(weights[:-4] + bytes(4))),
        ("warning", "save_to_img", (model_cache / "fonts/simfang.ttf").unlink),
    ]
    for severity, words, damage in damages:
        damage()
        (found,) = wizard("doctor", "--env", proven, "--no-mirrors", "--json").json["diagnoses"]
        assert (found["severity"], words in found["why"]) == (severity, True)
        mended = fix(proven, model_host.url)
        assert (mended.code, causes(mended), mended.json["repaired"]) == (0, [], [found["cause"]])


def test_a_crash_fails_the_goal_and_adding_a_package_fetches_no_models(proven, ocr_index, model_cache):
    assert wizard("test", "--env", proven, "--json", env={"STANDIN_OCR": "crash"}).summary[:2] == (1, "failed")
    (model_cache / "official_models" / DET).rename(model_cache / "away")
    ocr_index.publish(make_wheel("tqdm", "4.0"))
    result = wizard("install", *install_options(proven, ocr_index), "--with", "tqdm", "--yes")
    assert (result.code, "left out" in result.stderr, "(untested)" in result.stdout) == (0, False, True)


def test_pictures_as_people_have_them(proven, tmp_path, home):
    def tested(name):
        return wizard("test", "--env", proven, "--picture", tmp_path / name, "--json")

    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (60, 20), "white").save(tmp_path / "手机 照片.JPG", exif=turned)
    Image.new("RGBA", (60, 20), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    Image.new("I;16", (60, 20), 0x4000).save(tmp_path / "scan.tif")
    for name, size, shade in (
        ("手机 照片.JPG", (20, 60), 255),
        ("clear.png", (60, 20), 255),
        ("scan.tif", (60, 20), 64),
    ):
        (goal,) = tested(name).json["goals"]
        with Image.open(goal["picture"]) as drawn:
            assert (drawn.size, drawn.getpixel((15, 15)), drawn.getpixel((1, 1))[0]) == (size, (shade,) * 3, 0xE0)
    assert len(goal["text"]) == 7
    assert not any(goal["text"][1] in log.read_text() for log in home.glob("logs/*"))

    Image.new("1", (10_001, 10_000)).save(tmp_path / "huge.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "clear.png").read_bytes()[:50])
    (tmp_path / "page.jpg").write_text("<html>")
    os.mkfifo(tmp_path / "pipe")
    refusals = {
        "huge.png": "100 megapixels",
        "cut.png": "damaged",
        "page.jpg": "no PNG",
        "pipe": "no file",
        "gone": "no file",
    }
    for name, words in refusals.items():
        result = tested(name)
        assert (result.summary, result.json["selftest"]) == ((2, "failed", "bad-input"), None)
        assert words in result.json["diagnoses"][0]["why"]


@pytest.mark.parametrize("mood", ["", "blind-gpu"])
def test_a_gpu_is_set_beside_the_cpu(mood, tmp_path, bare_index, model_host, standin_driver, standin_drivers):
    bare_index.publish(paddle_wheel(cuda="12.6", architectures=[86]), *toolkit_wheels())
    options = ["--machine", saved(tmp_path, "linux", RTX_3060), "--paddle", "3.2.2", "--variant", "cu126"]
    variables = {"LD_LIBRARY_PATH": f"{standin_driver}:{standin_drivers['nvml']}", "STANDIN_OCR": mood}
    result = install(tmp_path / "env", bare_index, *options, "--goal", "ocr", "--models", model_host.url, env=variables)

    (goal,) = result.json["goals"]
    assert (result.json["selftest"]["verdict"], goal["device"]) == ("gpu-verified", "gpu")
    if mood:
        assert result.summary == (1, "failed", "silent-empty-result")
        assert goal["why"] == "The GPU finds no text where the CPU reads it."
    else:
        assert (goal["status"], goal["seconds"] >= 0, goal["cpu_seconds"] >= 0) == ("passed", True, True)


def test_each_toolkit_has_a_process_of_its_own_and_an_import_proves_nothing(tmp_path, index):
    spoiling = {"paddleocr/__init__.py": "import sys; sys.modules['paddlex'] = None; raise ImportError('broken')"}
    index.publish(make_wheel("paddleocr", "3.7.0", files=spoiling), make_wheel("paddlex", "3.7.2"))
    result = install(tmp_path / "env", index, "--with", "paddleocr", "--with", "paddlex")
    assert (result.code, goals(result)) == (1, {"ocr": "failed", "paddlex": "untested"})

    tested = wizard("test", "--env", tmp_path / "env", "--json")
    assert (tested.code, tested.json["selftest"]["verdict"], goals(tested)) == (1, "cpu-verified", goals(result))


def test_a_release_that_needs_the_network_is_named(tmp_path, index, model_host):
    index.publish(*toolkit_wheels(paddlex="3.2.1"))
    result = install(tmp_path / "env", index, "--goal", "ocr", "--models", model_host.url)
    assert (goals(result), causes(result)) == ({"ocr": "untested"}, [("toolkit-needs-network", "warning")])


def test_where_paddle_cannot_open_the_cache_a_plain_python_is_pointed_elsewhere(
    tmp_path, ocr_index, command, monkeypatch
):
    for module in (toolkit_cache, model_checks):
        monkeypatch.setattr(module, "paddle_can_open", lambda folder: str(folder).isascii())
    monkeypatch.setattr(windows_folders, "environment_parent", lambda: tmp_path)
    monkeypatch.delenv("PADDLE_PDX_CACHE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "张 三"))
    own = write_folders(tmp_path / "张 三/.paddlex/official_models", models())
    before, env = snapshot(own), tmp_path / "env"

    result = command("install", *install_options(env, ocr_index), "--goal", "ocr", "--yes", "--json")

    assert (goals(result), causes(result), snapshot(own)) == ({"ocr": "passed"}, [], before)
    ask = "import os; print(os.environ.get('PADDLE_PDX_CACHE_HOME'))"
    assert run_in(env, ask) == str(tmp_path / "paddle-models")
    monkeypatch.setenv("HOME", str(tmp_path / "john"))
    assert run_in(env, ask) == "None"


def test_a_bundle_carries_models_and_font_and_says_what_it_needs(tmp_path, ocr_index, model_host, model_cache):
    stick = tmp_path / "stick"
    options = ["--python", sys.executable, "--index-url", ocr_index.url, "--no-mirrors", "--yes", "--json"]
    assert wizard("bundle", "--output", stick, "--goal", "ocr", "--models", model_host.url, *options).code == 0
    how_to = (stick / "HOW-TO-INSTALL.txt").read_text(encoding="utf-8-sig")
    assert all(words in how_to for words in ("Goal: Read text", REC, "First install a 64-bit Python", "where you got"))
    assert (stick / "models/fonts/simfang.ttf").is_file()
    assert json.loads((stick / "manifest.json").read_text())["format"] == 1
    assert snapshot(model_cache) == {}
    assert wizard("bundle", "--output", stick, "--goal", "ocr", "--models", "http://127.0.0.1:9", *options).code == 0
    model_host.close()

    weights = stick / "models" / REC / "inference.pdiparams"
    weights.write_bytes((sound := weights.read_bytes())[:-1] + b"\2")
    assert install(tmp_path / "env", None, "--bundle", stick).summary == (3, "blocked", "corrupt-download")
    weights.write_bytes(sound)
    (stick / "models").rename(stick / "MODELS")
    assert goals(install(tmp_path / "env", None, "--bundle", stick)) == {"ocr": "passed"}
    (model_cache / "official_models" / DET / "inference.pdiparams").write_bytes(b"")
    assert fix(tmp_path / "env", stick).json["repaired"] == ["damaged-model"]


def test_a_relative_cache_is_found_and_a_picture_that_was_not_read_is_said_so(proven, model_cache, tmp_path):
    Image.new("RGB", (60, 20)).save(tmp_path / "p.png")

    def tested(**variables):
        return wizard(
            "test", "--env", proven, "--picture", tmp_path / "p.png", "--json", env=variables, cwd=model_cache.parent
        )

    assert goals(tested(PADDLE_PDX_CACHE_HOME=model_cache.name)) == {"ocr": "passed"}
    for variables, status in (
        ({"STANDIN_OCR": "choking"}, "passed"),
        ({"PADDLE_PDX_CACHE_HOME": tmp_path}, "untested"),
    ):
        result = tested(**variables)
        assert (goals(result), result.json["notices"]) == ({"ocr": status}, ["Your picture was not read."])


def test_a_repair_says_why_it_could_not_place_the_models(proven, model_host, write, monkeypatch):
    monkeypatch.setenv("PADDLE_PDX_CACHE_HOME", str(write("a-file")))
    assert "a-file/fonts" in json.dumps(fix(proven, model_host.url).json["diagnoses"][-1])
