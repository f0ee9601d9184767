import cProfile
import pstats

import pytest
from msgspec.structs import replace

from paddle_wizard.install.install_job import InstallJob
from paddle_wizard.install.install_request import InstallProposal, Request
from paddle_wizard.model.cuda import Cudnn
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from tests.helpers.machines import RTX_3060, machine
from tests.helpers.wheels import fat_binary, paddle_wheel


@pytest.fixture
def asked(tmp_path, index, this_python):
    """With a profile, so that no driver is asked."""
    return Request(tmp_path / "env", Choices(python=this_python), Sources((index.url,)), tmp_path / "profile")


def plans_made(work):
    with cProfile.Profile() as profile:
        work()
    return sum(
        calls for (_file, _line, name), (calls, *_rest) in pstats.Stats(profile).stats.items() if name == "make_plan"
    )


@pytest.mark.parametrize(
    ("wheel", "plans"),
    [(None, 1), (paddle_wheel("3.2.2", "12.6", [86]), 1), (paddle_wheel("3.2.2", "11.8", [86]), 2)],
    ids=["CPU", "GPU", "a wheel that contradicts the catalog"],
)
def test_the_plan_is_computed_once_unless_a_wheel_contradicts_it(asked, index, wheel, plans):
    index.publish(*filter(None, [wheel]))
    job = InstallJob(machine("linux", *[RTX_3060] * bool(wheel)))

    def as_the_window_does():
        job.preview(asked, Monitor())
        assert job.apply(job.propose(asked, Monitor()), Monitor()).status == "ok"

    assert plans_made(as_the_window_does) == plans


@pytest.mark.slow
def test_another_folder_name_asks_the_network_nothing(asked, index, tmp_path):
    job = InstallJob(machine())
    first, requests = job.propose(asked, Monitor()), len(index.requests)
    second = job.propose(replace(asked, environment=tmp_path / "env2"), Monitor())

    assert (second.resolution.environment.path.name, second.resolution.changes) == ("env2", first.resolution.changes)
    assert len(index.requests) == requests > 0


@pytest.mark.slow
def test_a_wheel_that_does_not_fit_comes_back_as_a_proposal(asked, index):
    index.publish(paddle_wheel("3.2.2", "12.6", files={"paddle/libs/libphi.so": fat_binary([70] * 3)}))
    job = InstallJob(machine("linux", RTX_3060))
    again = job.apply(job.propose(asked, Monitor()), Monitor())

    assert isinstance(again, InstallProposal) and again.needs_consent
    assert not asked.environment.exists()


@pytest.mark.slow
def test_a_cudnn_for_another_build_is_left_out_with_a_word(asked, tmp_path):
    cudnn = Cudnn(tmp_path, "8.9.7", "11", "linux-x86_64", ())
    proposal = InstallJob(machine()).propose(replace(asked, cudnn=cudnn), Monitor())
    assert proposal.cudnn is None
    assert "does not suit Paddle 3.2.2 for the CPU, so it is left out" in str(proposal.notices)
