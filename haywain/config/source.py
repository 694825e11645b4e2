"""The keys that every source has. A source type adds its own in a subclass."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec

from haywain.config.common import Rules, Vocabulary
from haywain.config.connection import Connection, check_url
from haywain.config.push import Push
from haywain.config.repository import NAMESPACE
from haywain.decoding import encoding_of
from haywain.record import Record

_XML_PREFIX = re.compile(r"[^\W\d][\w.-]*")
LABELS = frozenset({"description", "tags"})  # for people and for choosing sources; no record depends on them
_COMMON = {"provider", "vocabulary", "rules"}  # for the common record, which is made after mapping
_NOT_MAPPING = {
    *LABELS,
    *_COMMON,
    "publish",
    *Connection.__struct_fields__,
    "url",
    "path",
    "load",
    "schedule",
    "settle",
    "push",
    "original_name",
    "without_defaults",
}


class Source(Connection, kw_only=True):
    name: str = ""  # its key under `sources:`
    type: str
    provider: str | None = None  # the institution that the records come from
    description: str | None = None
    tags: list[str] = []
    without_defaults: list[Literal["include", "exclude", "rules", "transforms", "vocabulary", "tags"]] = []
    url: list[str] = []
    path: str | None = None
    encoding: str | None = None  # of documents that name none, or a wrong one
    load: list[str] = msgspec.field(default_factory=lambda: ["json"])
    fields: dict[str, str] = {}
    namespaces: dict[str, str] = {}  # of the prefixes in XPaths
    include: dict[str, list[str]] = {}
    exclude: dict[str, list[str]] = {}
    transforms: list[str] = []
    mods: dict[str, str] = {}
    vocabulary: Vocabulary | None = None
    rules: list[str] | Rules | None = None
    publish: bool = False
    collections: list[str] = []
    model: str | None = None
    namespace: str | None = None
    original_name: str | None = None  # set by `haywain rename`
    schedule: str | None = None
    settle: Annotated[float, msgspec.Meta(gt=0)] = 5  # seconds without a change before --watch starts a run
    push: Push | None = None

    def __post_init__(self) -> None:
        if self.url and self.path:
            raise ValueError("give 'url' or 'path', not both")
        if not (self.url or self.path or self.push):
            raise ValueError("give 'url', or 'path' for a local file or folder")
        for url in self.url:
            check_url("url", url)
        if self.proxy:
            check_url("proxy", self.proxy)
        if self.namespace and not NAMESPACE.fullmatch(self.namespace):
            raise ValueError("'namespace' takes up to 40 letters, digits, dots and hyphens")
        for prefix, uri in self.namespaces.items():
            if not (_XML_PREFIX.fullmatch(prefix) and uri.strip()):
                raise ValueError(f"'namespaces' takes lines of `prefix: URI`, not '{prefix}: {uri}'")
        if any(sign in tag for tag in self.tags for sign in ",;"):
            raise ValueError("'tags' takes a list, as in [maps, weekly]; a tag has no comma or semicolon")
        if self.password_env and not self.username:
            raise ValueError("'password_env' needs 'username'")
        self._check_encoding()

    def _check_encoding(self) -> None:
        if self.encoding and not self.charset:
            raise ValueError(f"'encoding' takes a name such as windows-1250, not '{self.encoding}'")

    @property
    def charset(self) -> str | None:
        """What stands in for the charset of a Content-Type header, for files and responses alike."""
        return encoding_of(self.encoding)

    @property
    def owner(self) -> str:
        """The name that its objects bear, and that their PIDs derive from."""
        return self.original_name or self.name

    @property
    def withholds(self) -> bool:
        """Whether a record with a finding is kept out of what is published."""
        return isinstance(self.rules, Rules) and self.rules.withhold

    def addresses(self) -> list[str]:
        """Every URL that the config names. These may be reached even on a private network."""
        return self.url

    def own_urls(self) -> list[str]:
        """Their hosts get its login, headers and keys."""
        return self.url

    def inboxes(self, path: Path) -> list[Path]:
        """The files or folders under `path` that --watch polls."""
        return [path]

    def also_watched(self, path: Path) -> list[Path]:
        """Further folders, in which even a file that goes during a run calls for another."""
        return []

    def page_order(self, record: Record, updates: list[Record]) -> dict[str, int | None]:
        """The page of each file, in order, once these updates are applied. Empty if only the files tell."""
        return {}

    def origin(self) -> list[Any]:
        """What is harvested. When this changes, the stored positions of incremental harvests are reset."""
        return [self.type, self.url, self.path]

    def covers(self, origin: list[Any]) -> bool:
        """Whether it still asks for all that an earlier `origin()` did. A further URL takes nothing away."""
        now = msgspec.to_builtins(self.origin())
        if len(now) != len(origin) or not {*map(_address, origin[1])} <= {*map(_address, self.url)}:
            return False
        paths = [path and Path(path) for path in (self.path, origin[2])]
        return bool(now[0] == origin[0] and paths[0] == paths[1] and now[3:] == origin[3:])

    def replaces(self, origin: list[Any]) -> bool:
        """Whether an edit since an earlier `origin()` may point at other records altogether.

        While one of the earlier URLs stays, any loss may be its provider's doing.
        """
        has_other_urls = origin[1] and {*map(_address, origin[1])}.isdisjoint(map(_address, self.url))
        return bool(has_other_urls) or not self.covers([origin[0], self.url, *origin[2:]])

    def has_other_format(self, origin: list[Any]) -> bool:
        """Whether it asks for its records in another format than an earlier `origin()` did."""
        return False

    def has_given_up(self, origin: list[Any], datestamp: str | None, fields: dict[str, Any]) -> bool:
        """Whether an edit since an earlier `origin()` leaves this record out."""
        return False

    def unlabelled(self) -> dict[str, Any]:
        """Every setting but `description` and `tags`."""
        return {key: value for key, value in msgspec.to_builtins(self).items() if key not in LABELS}

    def mapping_keys(self) -> dict[str, Any]:
        """The settings that can change what a record looks like."""
        # A change that the guard holds because it would be withheld is judged again when it is mapped again.
        ignored = _NOT_MAPPING - _COMMON if self.withholds else _NOT_MAPPING
        return {key: value for key, value in msgspec.to_builtins(self).items() if key not in ignored}

    @property
    def may_exclude(self) -> bool:
        return bool(self.include or self.exclude or self.transforms)

    def content_keys(self) -> dict[str, Any]:
        """Those of the mapping's settings that decide what a stored record holds."""
        return {key: value for key, value in self.mapping_keys().items() if key not in _NOT_MAPPING}


def _address(url: str) -> str:
    """The same for the spellings that usually lead to one provider."""
    parts = urlsplit(url)
    return f"{parts.netloc.lower().removeprefix('www.')}{parts.path.rstrip('/')}?{parts.query}"
