"""The keys of a source of MARC files."""

import re
from typing import Any

from haywain.decoding import encoding_of
from haywain.metadata.marc import marc8
from nodes.extract.settings import DocumentSource

_ID = re.compile(r"(00[1-9])|(?!00)(\w{3})\s*[$|_]?\s*(\w)").fullmatch


class MarcSource(DocumentSource, kw_only=True):
    changes_only: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.detail:
            raise ValueError("'detail' is for lists, and a MARC file holds whole records")
        if self.id:
            if not (found := _ID(self.id)):
                raise ValueError("'id' takes a control field such as 001, or a subfield such as 035a")
            self.id = "".join(filter(None, found.groups()))

    def has_other_id(self, origin: list[Any] | None) -> bool:
        """Than it had with that earlier `origin()`."""
        return bool(origin and origin[0] == self.type and (origin[3] or "001") != (self.id or "001"))

    def _check_encoding(self) -> None:
        if self.encoding:
            is_marc8 = self.encoding.lower().replace("-", "") == "marc8"
            if not (known := marc8.NAME if is_marc8 else encoding_of(self.encoding)):
                raise ValueError(
                    f"'encoding' takes a name such as marc-8 or windows-1251, not '{self.encoding}'"
                )
            self.encoding = known
