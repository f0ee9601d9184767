"""Getting models and putting them in place, from loopback hosts and folders."""

import contextlib
import errno
import gzip
import hashlib
import io
import json
import lzma
import shutil
import tarfile

import pytest

from paddle_wizard.goals import model_folder
from paddle_wizard.goals.default_models import Model, Needs
from paddle_wizard.goals.model_checks import check_models
from paddle_wizard.goals.model_folder import state_of
from paddle_wizard.goals.model_supply import ModelSupply
from paddle_wizard.model.goals import load_goals
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache
from tests.helpers.ocr_models import publish_archives, tar_of, write_folders
from tests.helpers.standin_ocr import DET, REC, model_files, models, tensor
from tests.helpers.wizard import snapshot

OCR = load_goals()["ocr"]
MODELS = tuple(Model(name, f"official_models/{name}") for name in (DET, REC))
NEEDS = Needs(OCR, OCR.recipes[0], "3.7.0", MODELS, ".paddlex", "PADDLE_PDX_CACHE_HOME")
GOOD = tar_of(REC, model_files())


@pytest.fixture
def supply(home, model_cache):
    """Plans and places. Gives all that the user is told, and the causes of any trouble."""

    def run(again=(), between=lambda: None, **sources):
        with contextlib.closing(Http(Monitor(), Sources(**sources))) as http:
            supplier = ModelSupply(http, Cache(home / "cache"))
            plan = supplier.plan([NEEDS], model_cache, again)
            review = list(plan.notices)
            between()
            notices, trouble = supplier.place(plan, Monitor())
        said = [*review, *notices, *(diagnosis.why for diagnosis in trouble)]
        return " ".join(map(str, said)), [diagnosis.cause for diagnosis in trouble]

    return run


def states(cache):
    return [state_of(model, cache / model.folder).kind for model in MODELS]


def with_member(name, kind=tarfile.REGTYPE, count=1):
    packed = io.BytesIO(GOOD)
    with tarfile.open(fileobj=packed, mode="a") as archive:
        member = tarfile.TarInfo(name)
        member.type, member.linkname = kind, "" if kind == tarfile.REGTYPE else "/etc/passwd"
        for _number in range(count):
            archive.addfile(member)
    return packed.getvalue()


def publish_hubs(hugging_face, modelscope, served=None):
    for name, files in models().items():
        sums = {file: hashlib.sha256(content).hexdigest() for file, content in files.items()}
        tree = [{"path": file, "oid": "a1", "size": len(content)} for file, content in files.items()]
        tree[-1]["lfs"] = {"oid": sums["inference.pdiparams"]}
        listed = [{"Path": file, "Size": len(content), "Sha256": sums[file]} for file, content in files.items()]
        hugging_face.routes[f"/api/models/PaddlePaddle/{name}/tree/main"] = json.dumps(tree).encode()
        page = json.dumps({"Data": {"Files": listed}}).encode()
        modelscope.routes[f"/api/v1/models/PaddlePaddle/{name}/repo/files?Revision=master"] = page
        for file, content in (files | (served or {})).items():
            hugging_face.routes[f"/PaddlePaddle/{name}/resolve/main/{file}"] = content
            modelscope.routes[f"/models/PaddlePaddle/{name}/resolve/master/{file}"] = content
    return {"hugging_face": hugging_face.url, "modelscope": modelscope.url}


@pytest.mark.parametrize("layout", ["served archives", "served folders", "archives", "folders", "a cache", "shouting"])
def test_each_layout_of_a_source_gives_the_same_models(layout, supply, serve, tmp_path, model_cache):
    folder, server = tmp_path / "模型 100% #1", serve()
    if layout == "served archives":
        publish_archives(server, models())
    elif layout == "served folders":
        server.routes = {f"/{name}/{file}": data for name, files in models().items() for file, data in files.items()}
    elif layout == "archives":
        write_folders(tmp_path, {folder.name: {f"{n}_infer.tar": tar_of(n, files) for n, files in models().items()}})
    elif layout == "shouting":
        write_folders(
            folder, {n.upper(): {f.upper(): data for f, data in files.items()} for n, files in models().items()}
        )
    else:
        write_folders(folder / ("official_models" if layout == "a cache" else ""), models())

    said, trouble = supply(models=server.url if layout.startswith("served") else folder.as_uri())

    assert (trouble, states(model_cache)) == ([], ["sound", "sound"])
    assert {f: (model_cache / "official_models" / REC / f).read_bytes() for f in model_files()} == model_files()
    assert "remembers its own" in said


@pytest.mark.parametrize("served", [True, False], ids=["served", "in a folder"])
@pytest.mark.parametrize(
    ("archive", "words"),
    [
        (GOOD[:3000], "cut short"),
        (GOOD[:1024], "missing or empty"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
        (b"PK\3\4" + bytes(range(256)) * 9, "not a tar archive"),
        (lzma.compress(GOOD)[:-40], "not a tar archive"),
        (gzip.compress(GOOD)[:200], "cut short"),
        (tar_of(REC, {**model_files(), "inference.pdiparams": b"version https://git-lfs.example/spec/v1"}), "Git LFS"),
        (with_member("x/link", tarfile.SYMTYPE), "link"),
        (with_member("x/link", tarfile.LNKTYPE), "link"),
        (with_member("x/../../../out"), "outside"),
        (with_member("/tmp/out"), "outside"),
        (with_member("x\\..\\..\\out"), "outside"),
        (with_member("x/y", count=1001), "too many"),
        (tar_of(REC, {**model_files(), "inference.pdiparams": tensor(9, 9)[:-5]}), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_places_nothing_and_a_good_one_is_taken_later(
    archive, words, served, supply, model_host, tmp_path, model_cache
):
    def source(rec):
        model_host.routes[f"/{REC}_infer.tar"] = rec
        write_folders(tmp_path, {"m": {path[1:]: content for path, content in model_host.routes.items()}})
        return model_host.url if served else (tmp_path / "m").as_uri()

    said, trouble = supply(models=source(archive))

    assert (trouble, words in said) == (["corrupt-download"], True), said
    assert not (model_cache / "official_models").exists()
    assert (supply(models=source(GOOD))[1], states(model_cache)) == ([], ["sound", "sound"])


def test_the_fastest_host_serves_and_one_that_never_answers_holds_nothing_up(supply, serve, model_host, model_cache):
    blocked, fast = serve(), serve()
    hubs = publish_hubs(blocked, fast)
    blocked.routes, blocked.missing = {}, lambda request: blocked.closing.wait(120)
    model_host.rate = 2000

    said, trouble = supply(**hubs, model_archive_host=model_host.url)

    assert (trouble, states(model_cache), "their host publishes" in said) == ([], ["sound", "sound"], True)
    assert not any(REC in path for path, _headers in [*blocked.requests, *model_host.requests])


@pytest.mark.parametrize("hub", ["hugging_face", "modelscope"])
def test_weights_that_miss_the_hosts_hash_are_refused_and_another_host_is_used(
    hub, supply, serve, model_host, model_cache
):
    flipped = model_files()["inference.pdiparams"][:-1] + b"\2"
    address = {hub: publish_hubs(serve(), serve(), {"inference.pdiparams": flipped})[hub]}
    model_host.rate = 100_000

    said, trouble = supply(**address)
    assert (trouble, "SHA-256" in said, states(model_cache)) == (["corrupt-download"], True, ["missing"] * 2)
    assert (supply(**address, model_archive_host=model_host.url)[1], states(model_cache)) == ([], ["sound"] * 2)


def test_a_source_of_the_users_own_is_the_only_one_and_gets_its_password(supply, serve, model_host, model_cache):
    empty = serve()
    said, _trouble = supply(models=empty.url.replace("//", "//me:secret@"), model_archive_host=model_host.url)

    assert (states(model_cache), model_host.requests, "secret" in said) == (["missing"] * 2, [], False)
    assert all(headers["Authorization"] == "Basic bWU6c2VjcmV0" for _path, headers in empty.requests)


def test_a_second_fetch_is_held_to_the_remembered_hash(supply, model_host, model_cache, home):
    def afresh():
        shutil.rmtree(model_cache / "official_models", ignore_errors=True)
        return supply(models=model_host.url)

    afresh()
    assert "your first download" in afresh()[0]
    Cache(home / "cache").clean(Monitor())
    publish_archives(model_host, models(["other"]))
    assert afresh()[1] == ["corrupt-download"]


def test_a_model_that_misread_is_really_downloaded_again(supply, serve, model_cache):
    host = publish_archives(serve(), models(["wrong"]))
    supply(models=host.url)
    assert supply([REC], models=publish_archives(host, models()).url)[1] == []
    assert (model_cache / "official_models" / REC / "inference.yml").read_bytes() == model_files()["inference.yml"]


def test_a_half_unpacked_folder_does_not_hide_its_archive(supply, tmp_path, model_cache):
    write_folders(tmp_path, {".": {f"{REC}_infer.tar": gzip.compress(GOOD)}, REC: {"inference.yml": b"half"}})
    said, trouble = supply(models=tmp_path.as_uri())
    assert (trouble, states(model_cache), f"does not hold {DET}" in said) == ([], ["missing", "sound"], True)


def test_a_folder_that_cannot_be_read_is_left_alone(supply, model_host, model_cache, monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "no", str(path))

    write_folders(model_cache / "official_models", {REC: model_files()})
    monkeypatch.setattr(model_folder, "is_empty", lambda folder: folder.name == REC and refuse(folder))
    assert (supply(models=model_host.url)[1], states(model_cache)) == ([], ["sound", "unreadable"])
    assert [diagnosis.cause for diagnosis in check_models(NEEDS, model_cache)] == ["permission-denied"]


def test_the_users_models_and_fonts_stay_and_are_not_asked_for(supply, model_host, model_cache):
    write_folders(model_cache / "official_models", {REC: model_files(["my own training"])})
    write_folders(model_cache, {"fonts": {"simfang.ttf": b"\0\1\0\0 the real one"}})
    before = snapshot(model_cache)

    supply(models=model_host.url)

    assert before.items() <= snapshot(model_cache).items()
    assert states(model_cache) == ["sound", "sound"]
    assert not any(REC in path for path, _headers in model_host.requests)


def test_a_damaged_model_is_named_in_the_review_and_kept_beside_the_new_one(supply, model_host, model_cache):
    broken = {**model_files(), "inference.pdiparams": tensor(9)[:-1], "notes.txt": b"mine"}
    folder = write_folders(model_cache / "official_models", {REC: broken, DET: {}})
    assert states(model_cache) == ["damaged", "damaged"]

    said, _trouble = supply(models=model_host.url)

    assert (f"{folder / REC} will be replaced" in said, f"{folder / DET} will" in said) == (True, False)
    assert {path.name: path.read_bytes() for path in (folder / f"{REC}.replaced-1").iterdir()} == broken
    assert (states(model_cache), len(list(folder.iterdir()))) == (["sound", "sound"], 3)


def test_what_arrives_in_the_folder_after_the_review_stays(supply, model_host, model_cache):
    mine = {REC: {"inference.yml": b"half copied"}}
    supply(between=lambda: write_folders(model_cache / "official_models", mine), models=model_host.url)
    assert [path.name for path in (model_cache / "official_models" / REC).iterdir()] == ["inference.yml"]


def test_an_altered_model_is_noticed_and_replaced_only_on_request(supply, model_host, model_cache):
    supply(models=model_host.url)
    weights = model_cache / "official_models" / REC / "inference.pdiparams"
    weights.write_bytes(altered := weights.read_bytes()[:-8] + bytes(8))

    supply(models=model_host.url)
    assert states(model_cache) == ["sound", "altered"]
    supply([REC], models=model_host.url)
    assert states(model_cache) == ["sound", "sound"]
    assert (weights.parent.with_name(f"{REC}.replaced-1") / weights.name).read_bytes() == altered
