from paddle_wizard.system.dll_facts import dll_facts
from tests.helpers.cudnn_archives import dll


def test_a_dll_gives_its_machine_and_version(tmp_path):
    (tmp_path / "a.dll").write_bytes(dll("14.38.33135.2", machine=0x014C))
    assert dll_facts(tmp_path / "a.dll") == (0x014C, True, "14.38.33135.2", "14.38.33135.2")


def test_a_dll_that_is_cut_short_or_absent_is_never_whole(tmp_path):
    assert dll_facts(tmp_path / "a.dll") is None
    for size in range(0, len(dll()), 101):
        (tmp_path / "a.dll").write_bytes(dll()[:size])
        facts = dll_facts(tmp_path / "a.dll")
        assert facts is None or not facts.is_whole
