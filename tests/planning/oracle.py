"""What can run where, written from Paddle's and NVIDIA's published facts. It reads nothing of the wizard's."""

# The oldest driver for each CUDA family, on Linux and on Windows.
DRIVER_FLOORS = {
    "10.1": ("418.39", "418.96"),
    "10.2": ("440.33", "441.22"),
    "11": ("450.80.02", "452.39"),
    "12": ("525.60.13", "528.33"),
    "13": ("580", "580"),
    "blackwell": ("570.26", "570.65"),
}


def parts(text):
    return tuple(int(part) for part in text.split("."))


def architectures(system, build):
    release, cuda = parts(build.version), int(build.variant[2:])
    if release < (2, 5):
        return {35, 50, 52, 60, 61, 70, 75} if cuda < 110 else {60, 61, 70, 75, 80}
    if "pascal" in (build.folder or ""):
        return {60, 61}
    if release < (2, 6):
        return {70, 75} if cuda < 110 else {70, 75, 80, 86}
    if release < (3,):
        return {61, 70, 75, 80, 86} | ({90} if cuda == 120 else set())
    linux = system == "linux"
    if cuda == 118:
        return {61, 70, 75, 80, 86} | ({60} if linux else set())
    if cuda == 126:
        return {75, 80, 86, 89} | ({61, 70, 90} if linux else set())
    blackwell = ({100, 120} if linux else {120}) if release >= (3, 2) else set()
    return {75, 80, 86, 89} | ({90} if linux else set()) | blackwell


def python_range(build):
    if "noavx" in (build.folder or ""):
        return 8, 8
    spans = {"3.1": (9, 13), "3.0": (8, 13), "2.6": (8, 12), "2.5.1": (7, 11), "2.5": (7, 10), "2.3": (6, 10)}
    return next(span for first, span in spans.items() if parts(build.version) >= parts(first))


def faults(machine, selection):
    """Every reason why the selection would not work on the machine."""
    build, system, features = selection.build, machine.os.name, machine.cpu.features
    release, glibc = parts(build.version), parts(machine.os.glibc or "0")
    oldest, newest = python_range(build)
    found = {
        "no wheel for this Python": not oldest <= parts(selection.python.series)[1] <= newest,
        "needs AVX": machine.cpu.arch == "x86_64" and "avx" not in features and "noavx" not in (build.folder or ""),
        "needs LZCNT": system == "windows" and release < (2, 5) and "lzcnt" not in features,
        "glibc too old": system == "linux" and glibc < ((2, 28) if release >= (3,) else (2, 17)),
        "needs _dl_sym": system == "linux" and release < (2, 4) and glibc >= (2, 34),
        "no Intel Mac build": machine.platform == "macos-x86_64" and release > (3, 0, 0),
        "no build for Windows on ARM": machine.platform == "windows-arm64",
    }
    if build.variant != "cpu":
        found |= _gpu_faults(machine, selection)
    return [fault for fault, present in found.items() if present]


def _gpu_faults(machine, selection):
    build, system, driver = selection.build, machine.os.name, machine.driver
    if machine.platform not in ("windows-x86_64", "linux-x86_64") or not machine.gpus or driver is None:
        return {"no GPU to run on": True}
    major, minor = parts(machine.gpus[selection.card.index].compute_capability)
    family = f"10.{build.variant[-1]}" if build.variant.startswith("cu10") else build.variant[2:4]
    column = int(system == "windows" or bool(machine.os.wsl))
    floor = max(parts(DRIVER_FLOORS[name][column]) for name in [family, *["blackwell"] * (major >= 10)])
    gives_empty_results = (system, build.version[:3], build.variant, major) == ("windows", "2.6", "cu120", 6)
    return {
        "no code for the card": not architectures(system, build) & set(range(major * 10, major * 10 + minor + 1)),
        "driver too old": parts(driver.version) < floor,
        "empty results": gives_empty_results,
    }
