"""GPU builds from a loopback imitation of Paddle's own index, with its quirks."""

import pytest

from tests.helpers.machines import GTX_1080, RTX_3060, RTX_5070, saved
from tests.helpers.wheels import PYTHON_TAG, empty_nvidia_wheels, fat_binary, make_wheel, paddle_wheel
from tests.helpers.wizard import install, install_options, make_venv, packages_in, run_in, snapshot, wizard

GPU_VERIFIED = (0, "ok", "gpu-verified")
BULK = {"paddle/libs/bulk.bin": bytes(3_000_000)}
CU126 = paddle_wheel("3.2.2", "12.6", [75, 80, 86], ["nvidia-cudnn-cu12==9.5"], BULK)
CU118 = paddle_wheel("3.2.2", "11.8", [61, 70, 75, 80, 86], files=BULK)


@pytest.fixture
def paddle_index(serve):
    server = serve()
    server.missing = b"<html><body></body></html>"  # An unknown project is an empty page with status 200.
    return server


@pytest.fixture
def run(tmp_path, index, paddle_index):
    index.publish(make_wheel("nvidia-cudnn-cu12", "9.5"), make_wheel("nvidia-cudnn-cu12", "9.9"))

    def run(*more, card=RTX_3060, env="env"):
        profile = saved(tmp_path, "linux", card)
        return install(tmp_path / env, index, "--paddle-index", paddle_index.url, "--machine", profile, *more)

    return run


def verification(result):
    return next(file["verification"] for file in result.json["files"] if file["name"].startswith("paddlepaddle"))


def test_the_wheel_comes_from_paddle_and_its_requirements_from_the_default_index(tmp_path, run, paddle_index, serve):
    file_host = serve()
    noise = [
        paddle_wheel("3.2.2"),
        *(paddle_wheel(v, "12.6") for v in ("3.2.2.dev20260101", "3.2.2rc0", "3.2.2.post20260612+ab")),
    ]
    noise += [
        paddle_wheel("3.2.2", "12.6", tag=tag)
        for tag in ("cp38-cp38-linux_x86_64", f"{PYTHON_TAG}-{PYTHON_TAG}-win_amd64")
    ]
    for wheel in noise:
        paddle_index.publish_bare(wheel, "/cu126", file_host, project="paddlepaddle-gpu")
    path = paddle_index.publish_bare(CU126, "/cu126", file_host)
    paddle_index.publish_bare(make_wheel("nvidia-cudnn-cu12", "9.5", files={"wrong.py": ""}), "/cu126")
    result = run()

    assert (result.summary, result.build) == (GPU_VERIFIED, ("3.2.2", "cu126"))
    assert file_host.whole_downloads() == [path]
    assert run_in(tmp_path / "env", "import nvidia_cudnn_cu12 as cudnn; print(cudnn.__version__)") == "9.5"
    assert verification(result) == "contents"
    assert "publishes no hash for paddlepaddle-gpu" in result.json["notices"][0]


@pytest.mark.slow
def test_variants_with_one_file_name_are_kept_apart_and_remembered(tmp_path, run, paddle_index):
    assert CU126.filename == CU118.filename
    paths = [paddle_index.publish_bare(CU126, "/cu126"), paddle_index.publish_bare(CU118, "/cu118")]

    for variant, cuda, checked in [
        ("cu126", "12.6", "contents"),
        ("11.8", "11.8", "contents"),
        ("CU126", "12.6", "remembered-hash"),
    ]:
        result = run("--variant", variant)
        assert (result.summary, verification(result)) == (GPU_VERIFIED, checked)
        assert run_in(tmp_path / "env", "import paddle; print(paddle.version.cuda_version)") == cuda
    assert paddle_index.whole_downloads() == paths


@pytest.mark.slow
@pytest.mark.parametrize(
    "content",
    [
        paddle_wheel("3.2.2", "12.6", [86], swapped={"paddle/only_in_gpu.py": b"changed"}).content,
        CU126.content[:100_000] + b"\1" + CU126.content[100_001:],
    ],
    ids=["against RECORD", "against its CRC"],
)
def test_damage_is_found_without_a_published_hash(tmp_path, run, paddle_index, content):
    paddle_index.publish_bare(CU126._replace(content=content), "/cu126")

    assert run().summary == (1, "failed", "corrupt-download")
    assert not (tmp_path / "env").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "liar",
    [
        paddle_wheel("3.2.2", "12.6", [90], files=BULK),
        paddle_wheel("3.2.2", "14.0", [86], files=BULK),
        paddle_wheel("3.2.2", files=BULK),
        paddle_wheel("3.0.0", "12.6", [86], files=BULK),
    ],
    ids=["lacks the card", "exceeds the driver", "is a CPU wheel", "is another release"],
)
def test_a_wheel_that_contradicts_the_catalog_is_passed_over_before_its_download(run, paddle_index, liar):
    paddle_index.publish_bare(CU126._replace(content=liar.content), "/cu126")
    good = paddle_index.publish_bare(CU118, "/cu118")
    result = run()

    assert (result.summary, result.build) == (GPU_VERIFIED, ("3.2.2", "cu118"))
    assert paddle_index.whole_downloads() == [good]
    assert "Paddle 3.2.2 for CUDA 12.6 was planned, but" in result.json["notices"][0]


@pytest.mark.slow
@pytest.mark.parametrize("ranges", [True, False])
def test_architectures_that_only_the_binary_shows_are_read_before_any_change(tmp_path, run, paddle_index, ranges):
    library = {"paddle/libs/libphi.so": fat_binary([90]) * 20 + fat_binary([86])}
    paddle_index.publish_bare(paddle_wheel("3.2.2", "12.6", files=library), "/cu126")
    paddle_index.publish_bare(CU118, "/cu118")
    paddle_index.ranges = ranges
    before = snapshot(make_venv(tmp_path / "env"))

    assert run("--variant", "cu126").summary == (3, "blocked", "gpu-arch-unsupported")
    assert snapshot(tmp_path / "env") == before
    result = run()
    assert (result.summary, result.build) == (GPU_VERIFIED, ("3.2.2", "cu118"))


@pytest.mark.slow
def test_a_withdrawn_file_gives_way_to_the_next_candidate_only_within_the_users_choices(tmp_path, run, paddle_index):
    paddle_index.routes[paddle_index.publish_bare(CU126, "/cu126")] = 403
    paddle_index.publish_bare(paddle_wheel("3.3.1", "12.6", [86]), "/cu126")

    assert run("--paddle", "3.2.2", "--device", "gpu").summary == (3, "blocked", "version-not-on-index")
    assert not (tmp_path / "env").exists()
    assert run().build == ("3.3.1", "cu126")


@pytest.mark.slow
def test_a_listed_file_on_a_dead_host_is_taken_from_the_other(run, paddle_index, serve):
    down, up = serve(), serve()
    down.routes[paddle_index.publish_bare(CU126, "/cu126", down)] = 403
    path = paddle_index.publish_bare(CU126, "/cu126", up)

    assert run().summary == GPU_VERIFIED
    assert up.whole_downloads() == [path]


@pytest.mark.slow
def test_yes_never_accepts_the_cpu_in_place_of_the_gpu(tmp_path, run, index, paddle_index):
    result = run()
    assert result.summary == (3, "blocked", "version-not-on-index")
    assert "--device cpu" in result.json["diagnoses"][0]["fixes"][-1]

    options = [*install_options(tmp_path / "env", index), "--machine", tmp_path / "profile.json", "--json"]
    assert wizard("install", *options, typed="\n").code == 130
    assert wizard("install", *options, typed="y\n").summary == (0, "ok", "cpu-verified")


@pytest.mark.slow
def test_an_index_that_is_down_is_not_taken_for_a_missing_file(run, paddle_index):
    paddle_index.missing = 502
    assert run().summary == (1, "failed", "network-error")


@pytest.mark.slow
def test_a_release_newer_than_the_catalog_is_judged_by_its_wheel(run, paddle_index):
    paddle_index.publish_bare(paddle_wheel("3.6.0", "12.9", [90]), "/cu129")
    paddle_index.publish_bare(paddle_wheel("3.6.0", "13.0", [75, 120]), "/cu130")

    result = run("--paddle", "3.6.0", card=RTX_5070)
    assert (result.summary, result.build) == (GPU_VERIFIED, ("3.6.0", "cu130"))
    assert run("--paddle", "3.6.0", "--device", "gpu", card=GTX_1080).code == 3


@pytest.mark.slow
def test_a_2x_build_is_found_by_its_suffix(tmp_path, run, paddle_index, bare_index):
    bare_index.publish(*empty_nvidia_wheels())
    for suffix, cuda in (("120", "12.0"), ("117", "11.7")):
        paddle_index.publish_bare(paddle_wheel(f"2.6.2.post{suffix}", cuda, [86]), "/cu117")
    result = run("--paddle", "2.6.2.post117")

    assert (result.summary, result.build) == (GPU_VERIFIED, ("2.6.2", "cu117"))
    assert packages_in(tmp_path / "env")["paddlepaddle-gpu"] == "2.6.2.post117"


def test_inspect_reads_a_little_of_an_address_and_all_of_a_file(tmp_path, paddle_index):
    wheel = paddle_wheel("2.6.2", "11.8", files={**BULK, "paddle/base/libpaddle.pyd": fat_binary([61, 86])})
    url = paddle_index.url + paddle_index.publish_bare(wheel)
    (tmp_path / "renamed.zip").write_bytes(wheel.content)
    facts = {"package": "paddlepaddle-gpu", "version": "2.6.2", "cuda": "11.8", "cudnn": "8.6.0", "requires": ["numpy"]}

    assert wizard("inspect", url, "--json").json == {**facts, "architectures": None}
    assert paddle_index.bytes_sent < len(wheel.content) / 10
    assert wizard("inspect", tmp_path / "renamed.zip", "--json").json == {**facts, "architectures": [61, 86]}
    paddle_index.ranges = False
    assert wizard("inspect", url, "--json").json["architectures"] == [61, 86]
    (tmp_path / "cut.whl").write_bytes(wheel.content[:-50])
    assert wizard("inspect", tmp_path / "cut.whl", "--json").summary == (2, "failed", "corrupt-download")
