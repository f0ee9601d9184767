"""A project's files, as people really save them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from paddle_wizard.model.errors import BadInput
from paddle_wizard.planning.choices import parse_choices
from paddle_wizard.projects.project_files import with_project_read
from tests.helpers.wheels import make_wheel

CLEAN = "paddlepaddle==2.6.2\nnumpy==1.26.4\nuvicorn[standard]>=0.24\n"
COMMENTED = (
    "# 深度学习框架和其他依赖\nPaddlePaddle == 2.6.2  # 飞桨\n\nNumPy＝＝1.26.4#数值计算\nuvicorn[standard]>=0.24"
)


def read(*paths, **choices):
    return with_project_read(parse_choices(projects=paths, **choices)).project


def asked(project):
    return [line.requirement for line in (*project.paddle, *project.lines)]


def notes(project):
    return "\n".join(map(str, (*project.source_notes, *project.notes)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gbk"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_any_encoding_and_line_end_gives_the_same(tmp_path, encoding, ending):
    (tmp_path / "Requirements.TXT").write_bytes(COMMENTED.replace("\n", ending).encode(encoding))
    project = read(tmp_path)
    assert (asked(project), project.obstacles) == (CLEAN.split(), ())
    assert [line.place for line in project.lines] == ["Requirements.TXT:4", "Requirements.TXT:5"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("certifi @ file:///C:/b/abs_85o_6fm0se/croot/certifi_1671487778835/work/certifi", ["certifi"]),
        ("six @ file:///tmp/build/six-1.16.0-py2.py3-none-any.whl#sha256=ab", ["six==1.16.0"]),
        (
            "https://example.invalid/paddlepaddle_gpu-2.6.1.post120-cp39-cp39-linux_x86_64.whl",
            ["paddlepaddle-gpu==2.6.1.post120"],
        ),
        ("six==1.16.0 \\\n  --hash=sha256:ab \\\n  --hash=sha256:cd", ["six==1.16.0"]),
        ("pip install -U flask", ["flask"]),
        ("paddle==1.0.2", ["paddlepaddle"]),
        ("sklearn==0.0\ncv2\nPIL", ["scikit-learn", "opencv-python", "pillow"]),
        ("os\npathlib==1.0.1\npkg_resources==0.0.0\nnvidia-cudnn-cu12==9.1\n-e .", []),
        ('pywin32==306 ; sys_platform == "win32"', ['pywin32==306; sys_platform == "win32"']),
    ],
)
def test_lines_that_need_care(write, line, expected):
    project = read(write("r.txt", line))
    assert (asked(project), project.obstacles) == (expected, ())


def test_every_line_that_cannot_be_used_is_named_and_can_be_left_out(write):
    path = write("r.txt", "flask\nnumpy=1.2=py39\ngit+https://me:s3cret@example.invalid/a.git#egg=Thing\n-r gone.txt\n")
    obstacles = read(path).obstacles
    assert [obstacle.line.place for obstacle in obstacles] == ["r.txt:2", "r.txt:3", "r.txt:4"]
    assert "s3cret" not in repr([obstacle.diagnosis for obstacle in obstacles])

    left_out = [obstacle.diagnosis.fixes[-1].action.choices["leave_out"] for obstacle in obstacles]
    assert (read(path, without=left_out).obstacles, left_out[1]) == ((), "thing")


def test_includes_constraints_and_sources(write, tmp_path):
    wheel = make_wheel("own", "1.0")
    write("deps/base.txt", "flask\n-c limits.txt")
    write("deps/limits.txt", "werkzeug<3")
    write(f"wheels/{wheel.filename}")
    lines = ["-rdeps\\base.txt", "--extra-index-url=http://me:s3cret@127.0.0.1:9/simple", f"./wheels/{wheel.filename}"]
    project = read(write("r.txt", "\n".join([*lines, "tqdm -i https://mirrors.aliyun.com/pypi/simple/"])))

    assert [(line.place, line.requirement, line.is_constraint) for line in project.lines] == [
        ("deps/base.txt:1", "flask", False),
        ("deps/limits.txt:1", "werkzeug<3", True),
        ("r.txt:3", "own==1.0", False),
        ("r.txt:4", "tqdm", False),
    ]
    assert (project.index, project.extra_indexes) == (None, ("http://me:s3cret@127.0.0.1:9/simple",))
    assert project.find_links == ((tmp_path / "wheels").as_uri(),)
    assert "127.0.0.1:9/simple (r.txt:2)" in notes(project)
    assert "s3cret" not in notes(project)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"r.txt": "-r b.txt", "b.txt": "-r ./r.txt"}, "includes itself"),
        ({"r.txt": "-r b.txt\n" * 3, "b.txt": "#" * 400_000}, "1.0 MB"),
        ({"r.txt": "-r b.txt\n" * 60, "b.txt": ""}, "50 files"),
        ({"r.txt": "not a list at all\n" * 100}, "r.txt:1"),
        ({"r.txt": "# nothing"}, "names no package"),
        ({"pyproject.toml": "[project\n"}, "line 1"),
        ({"pyproject.toml": "[project]\ndependencies = 3"}, "dependencies"),
        ({"environment.yml": "dependencies:\n\t- x"}, "environment.yml:2"),
        ({"environment.yml": "a: &a [x]\ndependencies: *a"}, "aliases"),
        ({"setup.py": "import os"}, "this kind of file"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(write, files, words):
    first, *_others = (write(name, text) for name, text in files.items())
    with pytest.raises(BadInput, match=words):
        read(first)


def test_pyproject_with_paddle_in_an_extra(write):
    text = '[project]\nrequires-python = ">=3.10"\ndependencies = [\n "fastapi",\n]\n[project.optional-dependencies]\n'
    project = read(write("pyproject.toml", text + 'dev = ["ruff"]\nocr = ["paddlepaddle>=3", "paddleocr"]\n'))
    assert asked(project) == ["paddlepaddle>=3", "fastapi", "paddleocr"]
    assert (project.lines[0].place, str(project.python.versions)) == ("pyproject.toml:4", ">=3.10")


def test_poetry(write):
    text = '[tool.poetry.dependencies]\npython = "^3.9"\na = "^0.2.3"\nb = "~1.2.3"\n'
    text += 'c = {version = "1.0", extras = ["x"]}\nd = "*"'
    assert asked(read(write("pyproject.toml", text))) == ["a<0.3,>=0.2.3", "b<1.3,>=1.2.3", "c[x]==1.0", "d"]


def test_a_conda_environment_file(write):
    write("more.txt", "tqdm")
    text = "dependencies:\n- conda-forge::python=3.9.7=h12\n- cudatoolkit=11.2\n"
    text += "- paddlepaddle-gpu=2.4.2\n- pip:\n  - six==1.16.0\n  - -r more.txt\n"
    project = read(write("environment.yml", text))
    assert asked(project) == ["paddlepaddle-gpu==2.4.2.*", "six==1.16.0", "tqdm"]
    assert (str(project.python.versions), project.lines[0].place) == ("==3.9.*", "environment.yml:6")
    assert "cudatoolkit" in notes(project)


def test_a_folder_is_searched_one_level_down_but_never_guessed_at(write, tmp_path):
    write("pyproject.toml", "[tool.ruff]")
    write("docs/requirements.txt", "sphinx")
    write("backend/requirements.txt", "flask")
    assert asked(read(tmp_path)) == ["flask"]
    write("trainer/requirements.txt", "numpy")
    with pytest.raises(BadInput, match=r"backend/requirements\.txt, trainer/requirements\.txt"):
        read(tmp_path)


WORDS = [
    *"=<>@#;\\[]\"' \n\t\0:,*^~",
    "numpy",
    "1.2",
    "-r ",
    "-e ",
    "-i ",
    "-f ",
    "://",
    "file:",
    "http",
    ".whl",
    "飞",
    "paddle",
    "./",
]
FORMS = {
    "r.txt": "{}",
    "environment.yml": "dependencies:\n- {}",
    "pyproject.toml": "[tool.poetry.dependencies]\na = '''{}'''",
}


@pytest.mark.parametrize("name", FORMS)
def test_any_text_gives_sound_requirements_or_a_clear_refusal(tmp_path, name):
    @settings(max_examples=300)
    @given(st.lists(st.sampled_from(WORDS), max_size=12).map("".join))
    def check(text):
        (tmp_path / name).write_text(FORMS[name].format(text), encoding="utf-8")
        try:
            project = read(tmp_path / name)
        except BadInput as error:
            assert name in str(error.diagnosis.title)
        else:
            assert all(Requirement(line).url is None for line in asked(project))
            assert all(name in str(obstacle.diagnosis.title) for obstacle in project.obstacles)

    check()
