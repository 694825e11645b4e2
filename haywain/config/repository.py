"""An entry of `repositories:` in sources.yaml."""

import re
from typing import Annotated, Any

import msgspec

from haywain import plugins
from haywain.config.connection import check_url

NAMESPACE = re.compile(r"[A-Za-z0-9.-]{1,40}")
STAMP = "haywain"  # in a record target, the field that says whose a document is, and of which version


class ServerSettings(msgspec.Struct, kw_only=True):
    """Where a server is, and how to log in to it."""

    url: str | None = None
    username: str | None = None
    password_env: str | None = None  # the environment variable that holds the password
    ca_bundle: str | None = None  # a PEM file: the server's own certificate, or the authority that signed it
    timeout: Annotated[float, msgspec.Meta(gt=0)] = 300  # seconds of silence
    retries: Annotated[int, msgspec.Meta(ge=0)] = 5

    def __post_init__(self) -> None:
        if self.url is not None:
            check_url("url", self.url)
            self.url = self.url.rstrip("/")
        if bool(self.username) != bool(self.password_env):
            raise ValueError("`username` and `password_env` go together; give both or neither")


class Handles(ServerSettings, kw_only=True):
    """A Handle.Net server, at which each object gets the handle PREFIX/PID."""

    prefix: str
    resolves_to: str | None = None  # a URL with {pid} in it; by default the object's own
    admin: str | None = None  # the owner of new handles, as INDEX:HANDLE; by default 200:0.NA/PREFIX
    retries: Annotated[int, msgspec.Meta(ge=0)] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.url:
            raise ValueError("`handles` needs the `url` of the Handle.Net server")
        if self.resolves_to and "{pid}" not in self.resolves_to:
            raise ValueError("`resolves_to` must hold {pid}, as in https://example.org/object/{pid}")
        if self.admin and not re.fullmatch(r"\d+:.+/.+", self.admin):
            raise ValueError("`admin` must be INDEX:HANDLE, as in 200:0.NA/20.500.12345")


class Repository(ServerSettings, kw_only=True):
    type: str  # the name of an entry point in `haywain.targets` or `haywain.record_targets`
    path: str | None = None  # of an OCFL root; by default output/repository
    namespace: str | None = None  # of new PIDs, where the source names none
    connections: Annotated[int, msgspec.Meta(ge=1)] = 4  # objects, or batches of records, sent at once
    handles: Handles | None = None
    options: dict[str, Any] = {}  # for a target that another package adds
    # Of a record target: its names for the keys of the common record, and for fields of the source.
    fields: dict[str, list[str]] = {}
    source_fields: dict[str, list[str]] = {}
    default_fields: bool = True  # whether the keys that `fields` does not name are sent too

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.url and self.type in plugins.target_names():
            target = plugins.load("record_targets" if self.takes_records else "targets", self.type)
            if not hasattr(target, "needs_url"):
                base = "RecordTarget" if self.takes_records else "Target"
                raise ValueError(f"the entry point of '{self.type}' must name a subclass of {base}")
            if target.needs_url:
                raise ValueError(f"a repository of type {self.type} needs a `url`")
        if self.namespace is not None and not NAMESPACE.fullmatch(self.namespace):
            raise ValueError("`namespace` takes up to 40 letters, digits, dots and hyphens")
        if self.handles and not (self.handles.resolves_to or self.url):
            raise ValueError("`handles` needs `resolves_to`, since this repository has no `url`")
        for key in ("namespace", "handles") if self.takes_records else ("fields", "source_fields"):
            if getattr(self, key) and self.type in plugins.target_names():
                raise ValueError(f"a repository of type {self.type} takes no `{key}`")

    @property
    def place(self) -> list[Any]:
        """Where what is sent ends up."""
        return [self.type, self.url, self.path, self.options]

    @property
    def takes_records(self) -> bool:
        """It is a record target, such as a search index, and not an object store."""
        return self.type in plugins.names("record_targets")
