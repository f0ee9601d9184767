"""Offline bundles: made here for this or another system, and installed with no network."""

import email
import json
import platform
import shutil
import subprocess
import sys
import zipfile
from hashlib import sha256

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from paddle_wizard.bundles import bundle_writer
from paddle_wizard.bundles.bundle_job import BundleJob, BundleRequest
from paddle_wizard.bundles.other_computer import described_machine
from paddle_wizard.install.install_job import InstallJob
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.errors import BadInput, Blocked, Failure
from paddle_wizard.model.outcome import PlanBlocked
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.net.source_settings import make_sources
from paddle_wizard.system.carried import CarriedPython
from tests.helpers.machines import GTX_1080, RTX_3060, machine, saved
from tests.helpers.wheels import PYTHON_TAG, fat_binary, make_wheel, paddle_wheel
from tests.helpers.wizard import WIZARD, install, make_venv, packages_in, snapshot, wizard

WINDOWS_TAG = f"{PYTHON_TAG}-{PYTHON_TAG}-win_amd64"
WINDOWS = {"sys_platform": "win32", "platform_system": "Windows", "os_name": "nt", "platform_machine": "AMD64"}


def bundle(folder, index, *more):
    source = ["--index-url", index.url] if index else []
    return wizard("bundle", "--output", folder, "--no-mirrors", *source, "--yes", "--json", *more)


def wheels_in(folder):
    return {parse_wheel_filename(path.name)[0]: path for path in folder.glob("wheels/*")}


def unmet(folder, markers):
    """The requirements that the bundle's wheels leave open, worked out without uv."""
    wheels = wheels_in(folder)
    for path in wheels.values():
        with zipfile.ZipFile(path) as archive:
            name = next(n for n in archive.namelist() if n.endswith(".dist-info/METADATA") and n.count("/") == 1)
            lines = email.message_from_bytes(archive.read(name)).get_all("Requires-Dist", [])
        for needed in (r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(markers)):
            wheel = wheels.get(canonicalize_name(needed.name))
            if not (wheel and parse_wheel_filename(wheel.name)[1] in needed.specifier):
                yield str(needed)


@pytest.fixture
def make(tmp_path, index, this_python):
    def make(target=None, name="bundle", **choices):
        choices = Choices(python=this_python, **choices)
        request = BundleRequest(tmp_path / name, target or machine(), choices, Sources((index.url,)))
        BundleJob().run(request, Monitor(), print, None)
        return request.output

    return make


@pytest.fixture
def review(tmp_path, this_python, monkeypatch):
    """With every built-in address switched on, none of which may be contacted."""

    def review(folder, here=None, pythons=(this_python,), **choices):
        here = here or machine(pythons=[{"path": p.path, "version": p.version} for p in pythons])
        monkeypatch.setenv("PADDLE_WIZARD_HOME", str(tmp_path / "other home"))
        sources, job = make_sources([], None, no_mirrors=False), InstallJob(here)
        request = Request(tmp_path / "env", Choices(**choices), sources, tmp_path / "profile", bundle=folder)
        return job.propose(request, Monitor()), job

    return review


@pytest.mark.slow
def test_a_bundle_installs_from_a_read_only_stick_with_no_network(tmp_path, index):
    if subprocess.run(["unshare", "-rnm", "true"], check=False).returncode:
        pytest.skip("this system allows no network namespace")
    index.publish(make_wheel("mine", "1.0", ["helper"]), make_wheel("helper", "1.0"))
    stick = tmp_path / "U 盘 #1"
    assert bundle(stick, index, "--python", sys.executable, "--with", "mine").summary == (0, "ok", None)
    before = snapshot(stick)
    sealed = ["unshare", "-rnm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', stick, *WIZARD]
    result = install(
        tmp_path / "env", None, "--bundle", stick, program=sealed, env={"PADDLE_WIZARD_HOME": tmp_path / "h"}
    )

    assert result.summary == (0, "ok", "cpu-verified")
    assert packages_in(tmp_path / "env").keys() == {"paddlepaddle", "numpy", "setuptools", "pip", "mine", "helper"}
    assert snapshot(stick) == before
    assert not list(tmp_path.glob("h/cache/wheels/*"))


@pytest.mark.slow
def test_a_bundle_brings_its_python_and_splits_what_fat32_cannot_hold(
    tmp_path, index, python_mirror, review, monkeypatch
):
    monkeypatch.setattr(bundle_writer, "MAX_FILE_BYTES", 7_000_000)
    offer, folder = python_mirror(), tmp_path / "bundle"
    sources = Sources((index.url,), python_hosts=(offer.server.url,))
    BundleJob().run(BundleRequest(folder, machine(), Choices(), sources), Monitor(), print, None)
    assert max(path.stat().st_size for path in folder.rglob("*")) == 7_000_000
    for path in [*folder.glob("*/*"), *folder.glob("*")]:
        path.rename(path.with_name(path.name.upper()))
    requests = len(index.requests), len(offer.server.requests)

    proposal, job = review(folder, pythons=())
    assert job.apply(proposal, Monitor()).selftest.verdict == "cpu-verified"
    assert f"pythons/cpython-{offer.version}/" in (tmp_path / "env/pyvenv.cfg").read_text()
    assert (len(index.requests), len(offer.server.requests)) == requests


def test_a_bundle_for_windows_follows_the_markers_of_windows(tmp_path, serve, python_mirror):
    index, paddle_index, offer = serve(), serve(), python_mirror(b"an archive")
    needs = ["nvidia-cudnn-cu12; platform_system == 'Windows'", "nvidia-nccl-cu12; platform_system == 'Linux'"]
    for tag in ("manylinux1_x86_64", "win_amd64"):
        tag = f"{PYTHON_TAG}-{PYTHON_TAG}-{tag}"
        paddle_index.publish_bare(paddle_wheel("3.2.2", "12.6", [86], needs, tag=tag), "/cu126")
        index.publish(make_wheel("numpy", "2.3.5", tag=tag))
    index.publish(make_wheel("nvidia-cudnn-cu12", "9.5", ["colorama; platform_machine == 'AMD64'"], tag=WINDOWS_TAG))
    index.publish(*(make_wheel(name, "1.0") for name in ("pip", "setuptools", "colorama", "nvidia-nccl-cu12")))
    options = ["--os", "Windows", "--card", "rtx3060", "--driver", "581.29", "--paddle-index", paddle_index.url]

    assert bundle(tmp_path / "b", index, *options).summary == (3, "blocked", "no-wheel-for-python")
    result = bundle(tmp_path / "b", index, *options, "--python-mirror", offer.server.url)
    assert (result.code, result.build) == (0, ("3.2.2", "cu126"))
    wheels = wheels_in(tmp_path / "b")
    assert wheels.keys() == {"paddlepaddle-gpu", "numpy", "nvidia-cudnn-cu12", "colorama", "pip", "setuptools"}
    assert all(path.name.endswith(("win_amd64.whl", "any.whl")) for path in wheels.values())
    assert [f"/20260101/{path.name}" for path in tmp_path.glob("b/python/*")] == [offer.paths["windows"]]
    assert install(tmp_path / "env", None, "--bundle", tmp_path / "b").summary == (3, "blocked", "wheel-wrong-platform")


@pytest.mark.slow
def test_a_frozen_wizard_adds_its_own_python_and_itself(tmp_path, index, make, monkeypatch):
    index.publish(paddle_wheel(tag=WINDOWS_TAG), make_wheel("numpy", "2.3.5", tag=WINDOWS_TAG))
    program = tmp_path / "program"
    (program / "_internal").mkdir(parents=True)
    (program / "_internal/python.tar.gz").write_bytes(b"carried")
    (program / "_internal/link").symlink_to("python.tar.gz")
    carried = CarriedPython(
        platform.python_version(), program / "_internal/python.tar.gz", sha256(b"carried").hexdigest()
    )
    monkeypatch.setattr("paddle_wizard.pythons.python_supply.carried_python", lambda: carried)
    monkeypatch.setattr("paddle_wizard.bundles.bundle_job.portable_wizard", lambda: [program / "_internal"])
    request = BundleRequest(tmp_path / "windows", machine("windows"), Choices(), Sources((index.url,)))
    BundleJob().run(request, Monitor(), print, None)

    assert (tmp_path / "windows/python/python.tar.gz").read_bytes() == b"carried"
    assert not (tmp_path / "windows/wizard").exists()
    assert snapshot(make() / "wizard")["_internal/link"] == snapshot(program)["_internal/python.tar.gz"]
    carried.archive.write_bytes(b"spoilt")
    with pytest.raises(Failure, match="came with Paddle Wizard is damaged"):
        BundleJob().run(request, Monitor(), print, None)


@pytest.mark.real
def test_a_real_bundle_for_windows_is_complete(tmp_path, real_home):
    options = ["--machine", saved(tmp_path, "windows"), "--paddle", "2.6.2", "--python", sys.executable, "--yes"]
    result = wizard(
        "bundle", "--output", tmp_path / "b", "--no-mirrors", *options, env={"PADDLE_WIZARD_HOME": real_home}
    )

    assert result.code == 0
    wheels = wheels_in(tmp_path / "b")
    assert all(path.name.endswith(("win_amd64.whl", "any.whl")) for path in wheels.values())
    assert list(unmet(tmp_path / "b", WINDOWS)) == []
    # Only on Windows does this Paddle hold protobuf down.
    assert wheels["protobuf"].name.startswith("protobuf-3.")
    wheels["protobuf"].unlink()
    assert len(list(unmet(tmp_path / "b", WINDOWS))) == 1


def test_every_missing_or_damaged_file_is_named_before_any_change(tmp_path, make, review):
    wheels = wheels_in(make())
    wheels["pip"].unlink()
    wheels["numpy"].write_bytes(wheels["numpy"].read_bytes()[:-1])
    wheels["setuptools"].write_bytes(wheels["setuptools"].read_bytes().replace(b"75.0'", b"75.1'"))

    with pytest.raises(Blocked) as caught:
        review(tmp_path / "bundle")
    names = {name: f"wheels/{path.name}" for name, path in wheels.items()}
    assert str(caught.value.diagnosis.why) == "Missing: {pip}. Damaged: {numpy}, {setuptools}.".format_map(names)
    assert not (tmp_path / "env").exists()


@pytest.mark.slow
def test_a_bundle_that_does_not_fit_says_why(index, make, review, this_python):
    index.publish(paddle_wheel("3.2.2", "12.6", [86]))
    folder, pythons = make(machine("linux", RTX_3060)), [{"path": this_python.path, "version": this_python.version}]

    def cause(*gpus, choices=(), pythons=pythons, **facts):
        with pytest.raises(Blocked, match=r"It holds Paddle 3\.2\.2 \(cu126\)") as caught:
            review(folder, machine("linux", *gpus, pythons=pythons, **facts), **dict(choices))
        return caught.value.diagnosis.cause

    assert cause() == "no-gpu-visible"
    assert cause(("Tesla K80", "3.7")) == "gpu-arch-unsupported"
    assert cause(RTX_3060, driver="470.1", cuda="11.4") == "driver-too-old"
    assert cause(RTX_3060, glibc="2.17") == "wheel-wrong-platform"
    assert cause(RTX_3060, pythons=[]) == "no-wheel-for-python"
    assert cause(RTX_3060, choices={"python": "3.9"}) == "python-mismatch"
    assert cause(RTX_3060, choices={"device": "cpu"}) == "version-not-on-index"
    assert cause(RTX_3060, choices={"extras": ("pandas",)}) == "version-not-on-index"
    assert review(folder, machine("linux", RTX_3060, pythons=pythons))[0].resolution.to_download == ()


@pytest.mark.slow
def test_a_wheel_whose_binary_lacks_the_card_is_never_bundled(tmp_path, index, make):
    index.publish(paddle_wheel("3.2.2", "11.8", files={"paddle/libs/libphi.so": fat_binary([86]) * 20}))
    with pytest.raises(PlanBlocked, match="no code for"):
        make(machine("linux", GTX_1080), paddle="3.2.2", variant="cu118", device="gpu")
    assert not (tmp_path / "bundle").exists()


def test_a_bundle_updates_an_existing_venv(tmp_path, index, make, review):
    index.publish(paddle_wheel("3.0.0"))
    env = make_venv(tmp_path / "env", index, "paddlepaddle==3.0.0")
    proposal, job = review(make() / "manifest.json")
    assert job.apply(proposal, Monitor()).status == "ok"
    assert packages_in(env)["paddlepaddle"] == "3.2.2"


@pytest.mark.slow
def test_an_earlier_bundle_is_brought_up_to_date_and_other_folders_are_refused(tmp_path, index, make):
    index.publish(paddle_wheel("3.0.0"))
    (make(paddle="3.0.0") / "notes.txt").write_text("mine")
    assert [path.name for path in make().glob("wheels/paddle*")] == [paddle_wheel().filename]
    assert (tmp_path / "bundle/notes.txt").exists()

    for name in (".", "bundle/notes.txt"):
        with pytest.raises(Blocked, match="neither an empty folder"):
            make(name=name)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:99], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "newer"),
        (lambda text: text.replace('"pip-', '"../pip-'), "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_used(tmp_path, make, review, spoil, words):
    manifest = make() / "manifest.json"
    text = manifest.read_text()
    manifest.write_text(spoil(text))
    with pytest.raises(BadInput, match=words):
        review(manifest.parent)

    manifest.write_text(json.dumps(json.loads(text), indent=1), encoding="utf-16", newline="\r\n")
    assert review(manifest.parent)[0].selection.build.version == "3.2.2"
    shutil.rmtree(manifest.parent)
    with pytest.raises(BadInput, match="not a folder that holds"):
        review(manifest.parent)


def test_a_computer_described_by_hand():
    assert described_machine("macos").platform == "macos-arm64"
    assert described_machine("linux-arm64").gpus == ()
    assert described_machine("windows", " 8.6 ", "528.02").gpus[0].compute_capability == "8.6"
    for card, driver in (("Radeon RX 580", ""), ("RTX 3060", "12.0"), ("RTX 3060", ""), ("", "528.02")):
        with pytest.raises(BadInput):
            described_machine("windows", card, driver)
