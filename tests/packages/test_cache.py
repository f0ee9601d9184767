from paddle_wizard.packages import cache as cache_module
from paddle_wizard.packages.cache import Cache


def test_the_scratch_folder_of_a_killed_wizard_is_cleared_but_not_one_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "ABANDONED_AFTER_SECONDS", -1)
    (tmp_path / "partial/0123abcd/uv").mkdir(parents=True)
    with Cache(tmp_path).scratch() as first, Cache(tmp_path).scratch() as second:
        assert set(tmp_path.glob("partial/*")) == {first, second}
