import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_wizard.detect.profile import load_profile, parse_profile
from paddle_wizard.model.errors import BadInput
from paddle_wizard.views.machine_rows import describe
from tests.helpers.machines import plan, profile, pythons
from tests.helpers.wizard import wizard

SAMPLE = profile("linux", ("RTX 3060 显卡", "8.6"), pythons=pythons("3.12.1"))
TEXT = json.dumps(SAMPLE, indent=2, ensure_ascii=False)


def changed(path, value):
    raw = part = json.loads(TEXT)
    *parents, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    for key in parents:
        part = part[key]
    part[last] = value
    return json.dumps(raw).encode()


def refusal(data):
    with pytest.raises(BadInput) as raised:
        parse_profile(data)
    diagnosis = raised.value.diagnosis
    return " ".join(map(str, (diagnosis.why, *diagnosis.fixes)))


SAVED_AS = {
    **{name: TEXT.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "gbk")},
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "pasted from a chat": f"```json\n{TEXT}\n```\n".encode(),
    "pasted from a web page": TEXT.replace("  ", "\xa0\xa0").encode(),
    "other spellings": TEXT.replace("linux", " Linux").replace("x86_64", "AMD64").replace("lzcnt", "ABM").encode(),
    "keys in capitals": TEXT.replace('"gpus"', '"GPUs"').encode(),
    "an unknown key": changed("note", "the lab's server"),
    "an unknown key that resembles ours": changed("gpus.0.memory_mb", 12288),
}


@pytest.mark.parametrize("data", SAVED_AS.values(), ids=SAVED_AS)
def test_a_profile_reads_the_same_however_it_was_saved(data):
    assert parse_profile(data) == parse_profile(TEXT.encode())


def test_what_is_left_out_is_unknown():
    found = parse_profile(b'{"format": 1, "os": {"name": "windows"}, "cpu": {"arch": "x86_64"}}')
    assert (found.gpus, found.cpu.features) == (None, None)
    assert [check.id for check in plan(found).checks if check.level == "warning"] == ["gpu", "cpu"]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (changed("os.name", "beos"), '"os.name"'),
        (changed("os", {}), '"os.name"'),
        (changed("cpu.arch", None), '"cpu.arch"'),
        (changed("cpu.features", "avx"), '"cpu.features"'),
        (changed("driver.version", 528.02), '"driver.version"'),
        (changed("driver.cuda", "twelve"), '"driver.cuda"'),
        (changed("gpus.0.compute_capability", "86"), '"gpus[0].compute_capability"'),
        (changed("gpus", {"name": "T4"}), '"gpus"'),
        (changed("format", "1"), '"format"'),
        (changed("format", 0), '"format"'),
        (b'{"format": 2, "computer": []}', "newer Paddle Wizard"),
        (TEXT.replace('"gpus"', '"gpu"').encode(), 'Rename it to "gpus"'),
        (TEXT.replace('"format": 1', '"format": 1, "format": 1').encode(), "twice"),
        (TEXT.replace('"format": 1', '"format" 1').encode(), "line 2"),
        (b"", "not valid JSON"),
        (b"[" * 100_000, "not a JSON object"),
        (TEXT.encode() + b" " * 1_000_000, "1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(data, words):
    assert words in refusal(data)


def test_a_folder_is_no_profile(tmp_path):
    with pytest.raises(BadInput, match="could not be opened"):
        load_profile(tmp_path)


FIELDS = (
    "format os os.name os.version os.glibc os.wsl cpu cpu.arch cpu.features cpu.features.0 driver driver.version "
    "driver.cuda driver.problem gpus gpus.0 gpus.0.name gpus.0.compute_capability gpus.0.memory_bytes pythons "
    "pythons.0.version pythons.0.bits cudnn disks"
)
leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.text("019.\n", max_size=6)
values = leaves | st.lists(leaves, max_size=2) | st.dictionaries(st.sampled_from(["name", "version", "x"]), leaves)


@given(st.builds(changed, st.sampled_from(FIELDS.split()), values) | st.binary(max_size=40))
def test_any_profile_is_refused_or_can_be_shown_and_planned(data):
    try:
        found = parse_profile(data)
    except BadInput as error:
        assert str(error.diagnosis.why)
        return
    assert all(str(finding.label) for finding in describe(found))
    assert plan(found).checks
    assert parse_profile(msgspec.json.encode(found)) == found


def test_what_detect_writes_is_a_profile_that_plans_alike(standin_drivers, tmp_path):
    env, path = {"LD_LIBRARY_PATH": standin_drivers["nvml"]}, tmp_path / "profile.json"
    detected = wizard("detect", "--json", env=env)
    path.write_text(detected.stdout, encoding="utf-16")  # as PowerShell's > saves it
    assert json.loads(msgspec.json.encode(load_profile(path))) == detected.json
    from_file, from_detection = wizard("plan", "--json", "--machine", path), wizard("plan", "--json", env=env)
    assert all(from_file.json[key] == from_detection.json[key] for key in ("build", "reasons", "checks"))
