"""The keys of the source types whose documents each hold many records."""

import re
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from haywain.config.connection import check_url
from haywain.config.source import Source
from haywain.errors import suggest

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
COUNTERS = ("page", "offset", "position")


class DocumentSource(Source, kw_only=True):
    placeholders: ClassVar[tuple[str, ...]] = ()  # that `url` may hold

    id: str | None = None
    detail: str | None = None  # the URL of each record, with placeholders for its values
    detail_record: str | None = None  # selects the record, where that URL gives it in an envelope
    next: str | None = None  # an empty one says that the list has one page, whatever it looks like

    def __post_init__(self) -> None:
        super().__post_init__()
        for url in self.url:
            if re.search(r"\$\{\w+\}", url):
                raise ValueError("'url' is not expanded; name the parameter and its variable in `query_env`")
            for name in set(re.findall(r"\{(\w+)\}", url)) - set(self.placeholders):
                remedy = suggest(name, self.placeholders) if self.placeholders else "List each URL instead"
                raise ValueError(f"'url' has the unknown placeholder {{{name}}}. {remedy}")
        if self.next and not self.placeholders:
            raise ValueError("""this type turns no pages, so 'next' takes only ""; list each URL instead""")
        if self.detail and not PLACEHOLDER.search(self.detail):
            raise ValueError("'detail' needs a placeholder such as {id}, or all records would be the same")
        if self.detail and not PLACEHOLDER.match(self.detail):
            check_url("detail", self.detail)
        if self.detail_record and not self.detail:
            raise ValueError("'detail_record' needs 'detail'")

    @property
    def is_self_contained(self) -> bool:
        """Whether the same documents always give the same records, so that unchanged ones need no reading."""
        return not self.detail

    def addresses(self) -> list[str]:
        names_host = self.detail and re.match(r"https?://[^/?{]+[/?]", self.detail, re.IGNORECASE)
        return [*self.url, self.detail] if self.detail and names_host else self.url

    def own_urls(self) -> list[str]:
        return self.url or self.addresses()

    def origin(self) -> list[Any]:
        return [*super().origin(), self.id, self.detail, self.detail_record]


class ServiceSource(DocumentSource, kw_only=True):
    """Its records are picked by a selector, and its list may have pages."""

    placeholders: ClassVar[tuple[str, ...]] = (*COUNTERS, "limit", "token")

    records: str | None = None
    total: str | None = None
    total_pages: str | None = None
    page_size: Annotated[int, Meta(ge=1, le=1_000_000)] = 100
    first_page: Annotated[int, Meta(ge=0, le=1)] = 1
    first_token: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.path and (self.next or self.total_pages):
            raise ValueError("files have no pages, so remove `next` and `total_pages`, or give a `url`")
        for key, default, name in (("first_page", 1, "{page}"), ("first_token", "", "{token}")):
            if getattr(self, key) != default and name not in "".join(self.url):
                raise ValueError(
                    f"'{key}' has no effect unless 'url' has {name}; add that, or remove the key"
                )
        for url in self.url:
            counters = [name for name in COUNTERS if f"{{{name}}}" in url]
            if "page" in counters and len(counters) > 1:
                raise ValueError(f"'url' has both {{page}} and {{{counters[1]}}}; keep one")
            if "{token}" in url and not self.next:
                raise ValueError("'url' has {token}, so add `next`, which selects the next page's token")
            if "{limit}" in url and not (counters or self.next):
                raise ValueError("'url' has {limit} but nothing that turns the page; add {offset} or {page}")

    @property
    def is_paged(self) -> bool:
        return bool(self.url and (self.next or any(f"{{{name}}}" in "".join(self.url) for name in COUNTERS)))

    def selectors(self) -> dict[str, str]:
        """By key, without those that name an HTTP header."""
        keys = {key: getattr(self, key) for key in ("records", "id", "next", "total", "total_pages")}
        return {key: text for key, text in keys.items() if text and not header_named(text)}

    def origin(self) -> list[Any]:
        return [*super().origin(), self.records]


def header_named(selector: str | None) -> str | None:
    """As in `total: header X-Total-Count`."""
    return found[1] if (found := re.fullmatch(r"header:? +([\w-]+)", selector or "", re.IGNORECASE)) else None
