import itertools
import random

from paddle_wizard.changes.steps import Step, run_steps
from paddle_wizard.model.outcome import StageProgress
from paddle_wizard.model.progress import Monitor, Progress
from paddle_wizard.model.text import Message
from tests.helpers.wizard import install

DOWNLOADING = Message("Downloading")


def test_the_bar_only_grows_and_the_estimate_is_steady_on_an_uneven_line():
    chance, now, heard = random.Random(0), [0.0], []
    # A slow start, then a speed that changes every second. In all it takes five minutes.
    speeds = [1, 1, *(chance.choice([20, 100, 180]) for _second in range(298))]

    def download(monitor):
        monitor.report(Progress(Message("Checking an earlier download"), done=9, total=9))
        for done in itertools.accumulate(speeds):
            now[0] += 1
            monitor.report(Progress(DOWNLOADING, done=done, total=sum(speeds)))

    steps = [Step(Message("a"), DOWNLOADING, 30, download), Step(Message("b"), Message("b"), 5, lambda monitor: None)]
    assert run_steps(steps, Monitor(lambda progress: heard.append((now[0], progress.overall))), lambda: now[0])

    fractions = [overall.fraction for _at, overall in heard]
    assert (fractions == sorted(fractions), fractions[1], fractions[-1]) == (True, 0, 1)
    assert all(overall.seconds_left is None for at, overall in heard if at < 4)
    assert all(abs(overall.seconds_left - (305 - at)) < 60 for at, overall in heard if 30 < at < 300)
    assert len(list(itertools.groupby(str(overall.time_left) for at, overall in heard if at > 30))) < 12


def test_a_slow_first_stage_of_the_self_test_does_not_lengthen_the_estimate():
    now, heard = [0.0], []

    def self_test(monitor):
        for ended in range(16):
            monitor.report(StageProgress(Message("b"), stages=(None,) * ended, planned=16))
            now[0] += 10 if ended == 0 else 0.01

    steps = [Step(Message("a"), Message("a"), 30, lambda monitor: None), Step(Message("b"), Message("b"), 9, self_test)]
    run_steps(steps, Monitor(lambda progress: heard.append(progress.overall.seconds_left)), lambda: now[0])
    assert max(heard[1:]) == 9


def test_a_step_can_end_the_list():
    ran = []
    steps = [Step(Message(""), Message(""), 1, lambda monitor, n=n: ran.append(n) or n != 1) for n in range(3)]
    assert (run_steps(steps, Monitor()), ran) == (False, [0, 1])


def test_the_terminal_lists_all_steps_ahead_and_ticks_each_off_once(tmp_path, index):
    lines = install(tmp_path / "env", index).stderr.splitlines()
    names = ["Download and verify", "Unpack", "Put the packages in place", "Complete the set-up", "Self-test"]
    ahead = lines.index("Steps:") + 1

    assert lines[ahead : ahead + 5] == [f"  {number}. {name}" for number, name in enumerate(names, start=1)]
    assert [line for line in lines if line.startswith("[x]")] == [f"[x] {name}" for name in names]
    assert not any("Matrix multiplication" in line for line in lines)
