"""What a script can rely on: commands, options, exit codes, JSON keys and cause ids, as the program gives them."""

import re
import sys

from tests.helpers.cudnn_archives import linux_files, pack
from tests.helpers.machines import GTX_1080, RTX_3060, saved
from tests.helpers.wheels import empty_nvidia_wheels, make_wheel, paddle_wheel
from tests.helpers.wizard import ROOT, install, make_venv, site_packages, wizard


def options():
    """Each command's options, as its usage line writes them: with their choices, and in brackets if optional."""

    def of(command):
        usage = wizard(command, "--help").stdout.partition("\n\n")[0]
        return sorted(re.findall(r"\[?--[a-z-]+(?:\s+\{[^}]+\})?", " ".join(usage.split())))

    return {command: of(command) for command in re.findall(r"(?m)^    ([a-z]+)\b", wizard("--help").stdout)}


def causes():
    """From the page that a test keeps equal to the program's own list."""
    return re.findall(r"(?m)^\| `([a-z-]+)` \|", (ROOT / "docs/errors.md").read_text(encoding="utf-8"))


def keys(value, path=""):
    """The path and type of every value that is not null."""
    if isinstance(value, dict):
        return {path, *(key for name, inner in value.items() for key in keys(inner, f"{path}.{name}"))} - {""}
    if isinstance(value, list):
        return {path, *(key for inner in value for key in keys(inner, f"{path}[]"))}
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {path} if value is None else {path, f"{path}: {kind}"}


def replies(folder, index):
    """The exit code, status and keys of every command, in its usual endings. `index` has the stand-in Paddle."""
    index.publish(paddle_wheel("2.6.2", "11.8", [86]), make_wheel("extra", "1.0"), *empty_nvidia_wheels())
    env, gpu_env = folder / "env", make_venv(folder / "gpu", index, "paddlepaddle-gpu", "setuptools")
    sources = ["--no-mirrors", "--index-url", index.url]
    (folder / "log.txt").write_text("ModuleNotFoundError: No module named 'paddle'")
    (folder / "p.whl").write_bytes(paddle_wheel("2.6.2", "11.8", [86]).content)
    cudnn = pack(folder / "cudnn", linux_files())
    found = {}

    def note(name, result):
        answer = result.json
        # The rest of a profile depends on the computer.
        answer = {key: answer[key] for key in ("format", "os", "cpu")} if name == "detect" else answer
        stated = [key for key in keys(answer) if name != "detect" or ":" not in key]
        found[name] = {"exit code": result.code, "status": answer.get("status"), "keys": sorted(stated)}

    def run(name, *arguments, **settings):
        note(name, wizard(*arguments, "--json", **settings))

    run("detect", "detect")
    run("plan", "plan", "--machine", saved(folder, "windows", RTX_3060))
    run("plan, blocked", "plan", "--machine", saved(folder, "linux", GTX_1080), "--variant", "cu130")
    run("bad option", "plan", "--nonsense")
    run("install, declined", "install", "--env", env, "--python", sys.executable, *sources, typed="n\n")
    run("install, nobody to ask", "install", "--env", env, "--python", sys.executable, *sources)
    note("install", install(env, index, "--device", "cpu", "--with", "extra"))
    run("test", "test", "--env", env)
    run("test, failed", "test", "--env", env, "--device", "gpu")
    run("cudnn", "cudnn", "--env", gpu_env, "--from", cudnn, *sources, "--yes")
    (site_packages(env) / "paddle/only_in_cpu.py").unlink()
    run("doctor, damage", "doctor", "--env", env, *sources)
    run("doctor, repair", "doctor", "--env", env, *sources, "--fix", "--yes")
    run("explain", "explain", folder / "log.txt")
    run("inspect", "inspect", folder / "p.whl")
    run("bundle", "bundle", "--output", folder / "b", "--device", "cpu", "--python", sys.executable, *sources, "--yes")
    run("report", "report", "--output", folder / "report.zip")
    run("environments", "environments")
    run("undo", "undo", "--env", env, "--yes")
    run("undo, nothing to undo", "undo", "--env", env, "--yes")
    run("remove", "environments", "--remove", env, "--yes")
    run("cache", "cache")
    return found
