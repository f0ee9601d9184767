"""Where files may come from, and by which way."""

from msgspec import Struct
from msgspec.structs import replace

SYSTEM_PROXY, NO_PROXY = "system", "direct"


class Sources(Struct, frozen=True):
    indexes: tuple[str, ...] = ()  # empty: uv's own default
    paddle_index: str | None = None  # holds <variant>/<project>/
    paddle_file_hosts: tuple[str, ...] = ()  # each holds stable/<variant>/<project>/<file>
    paddle2_file_host: str | None = None  # holds <release>/<folder>/<file>
    mirrors: tuple[str, ...] = ()  # of the default index, for when it fails or is slow
    python_hosts: tuple[str, ...] = ()  # each holds <release>/<archive> of python-build-standalone
    hugging_face: str | None = None  # these two hold PaddlePaddle/<model>, with hashes
    modelscope: str | None = None
    model_archive_host: str | None = None  # holds <model>_infer.tar
    paddleocr2_model_host: str | None = None  # holds the paths that PaddleOCR 2 names
    models: str | None = None  # the user's own source, in place of those four
    no_models: bool = False
    mirrors_at_once: bool = False  # they compete from the start, as they should in China
    proxy: str = SYSTEM_PROXY  # or NO_PROXY, or an address
    offline: bool = False  # only files on this computer may be read
    # For a private index: a mirror must not stand in for it, nor hear the names of its packages.
    mirrors_only_by_choice: bool = False
    default_index: str | None = None  # the address of uv's own default, for the wizard's requests
    extra_indexes: tuple[str, ...] = ()  # asked before `indexes`
    find_links: tuple[str, ...] = ()  # folders and pages of wheels
    no_index: bool = False  # only `find_links` count
    certificates: tuple[str, ...] = ()  # files of authorities to trust as well
    # What the user has told the wizard itself beats their settings of pip and uv.
    index_is_chosen: bool = False
    proxy_is_chosen: bool = False
    unused_settings: tuple[str, ...] = ()  # where each stands, and never its value
    accepted_files: tuple[str, ...] = ()  # the SHA-256 of wheels that the user lets pass a failed check

    @property
    def spare_mirrors(self) -> tuple[str, ...]:
        """Those that may be used unasked."""
        return () if self.mirrors_only_by_choice else self.mirrors

    @property
    def own_indexes(self) -> tuple[str, ...]:
        """Those that mirrors may stand in for."""
        return self.indexes or ((self.default_index,) if self.default_index and not self.no_index else ())

    def accepting(self, *sha256s: str) -> "Sources":
        return replace(self, accepted_files=(*self.accepted_files, *sha256s))
