"""Where files may come from, and by which way."""

from msgspec import Struct

SYSTEM_PROXY, NO_PROXY = "system", "direct"


class Sources(Struct, frozen=True):
    indexes: tuple[str, ...] = ()  # empty: uv's own default
    paddle_index: str | None = None  # holds <variant>/<project>/
    paddle_file_hosts: tuple[str, ...] = ()  # each holds stable/<variant>/<project>/<file>
    paddle2_file_host: str | None = None  # holds <release>/<folder>/<file>
    mirrors: tuple[str, ...] = ()  # of the default index, for when it fails or is slow
    python_hosts: tuple[str, ...] = ()  # each holds <release>/<archive> of python-build-standalone
    mirrors_at_once: bool = False  # they compete from the start, as they should in China
    proxy: str = SYSTEM_PROXY  # or NO_PROXY, or an address
    offline: bool = False  # only files on this computer may be read
    # For a private index: a mirror must not stand in for it, nor hear the names of its packages.
    mirrors_only_by_choice: bool = False

    @property
    def spare_mirrors(self) -> tuple[str, ...]:
        """Those that may be used unasked."""
        return () if self.mirrors_only_by_choice else self.mirrors
