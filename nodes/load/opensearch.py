"""An OpenSearch index, or an alias of one."""

from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

import orjson

from haywain.config.repository import STAMP, Repository
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError, Incomplete
from nodes.load.index.model import Census, Document, Refusals
from nodes.load.index.server import LISTED_AT_ONCE, SearchServer, describe
from nodes.load.repository.model import Busy

_KEYWORD = {"type": "keyword", "ignore_above": 32_766 // 4}  # characters; Lucene's limit is in bytes
_TEXT_AND_KEYWORD = {"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": 256}}}
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("id", "source", "provider", "date", "languages", "types", "rights", STAMP), _KEYWORD),
    **dict.fromkeys(("identifiers", "url", "thumbnail", "manifest"), _KEYWORD),
    **{key: {"type": "integer"} for key in ("year_from", "year_to")},
    "descriptions": {"type": "text"},
}


class OpenSearch(SearchServer):
    def __init__(self, repository: Repository, workspace: Workspace) -> None:
        super().__init__(repository, workspace)
        if not urlsplit(self.client.url).path:
            raise ConfigError(f"The repository's `url` must name an index, as in {self.client.url}/records.")

    def prepare(self) -> None:
        """Without a mapping, the first value of a field would fix its type. Fields that exist are kept."""
        wanted = {
            name: _TYPES.get(keys[0], _TEXT_AND_KEYWORD) if len(keys) == 1 else _TEXT_AND_KEYWORD
            for name, keys in self.layout.keys_by_name.items()
        }
        if (indexes := self.call("GET", "/_mapping", also=[404])) is None:
            # Another source may create it first, which gives 400. Any other fault shows at the next call.
            self.call("PUT", "", {"mappings": {"properties": wanted}}, also=[400])
            indexes = self.call("GET", "/_mapping")
        mapped = {name for index in indexes.values() for name in _field_names(index["mappings"])}
        if lacking := {name: kind for name, kind in wanted.items() if name not in mapped}:
            self.call("PUT", "/_mapping", {"properties": lacking})

    def send(self, documents: Sequence[Document]) -> Refusals:
        lines = [line for one in documents for line in ({"index": {"_id": one.key}}, one.record)]
        return self._bulk(lines, {one.key for one in documents})

    def delete(self, keys: Sequence[str]) -> Refusals:
        return self._bulk([{"delete": {"_id": key}} for key in keys], set(keys))

    def _bulk(self, lines: list[Any], keys: set[str]) -> Refusals:
        """The status is 200 even where items fail."""
        body = b"\n".join(map(orjson.dumps, lines)) + b"\n"
        path = "/_bulk?filter_path=errors,items.*._id,items.*.status,items.*.error"
        answer = self.call("POST", path, body, "application/x-ndjson")
        items = [one for item in answer["items"] for one in item.values()]
        if untold := keys - {item.get("_id") for item in items}:
            raise Incomplete(f"Its answer says nothing of {len(untold):,} of the documents that were sent.")
        for item in items:
            if item["status"] in (429, 503):
                raise Busy("REPOSITORY_ERROR", f"{self.client.url} takes no changes now ({describe(item)}).")
        return {item["_id"]: describe(item) for item in items if "error" in item}

    def commit(self) -> None:
        """OpenSearch has made each change durable before it answers."""
        self.call("POST", "/_refresh", also=[404])

    def stamps(self, prefix: str) -> Iterator[tuple[str, str]]:
        page = {"size": LISTED_AT_ONCE, "sort": [{self.stamp_field: {"unmapped_type": "keyword"}}]}
        while hits := self._search(prefix, page)["hits"]["hits"]:
            yield from ((hit["_id"], hit["sort"][0]) for hit in hits)
            page["search_after"] = hits[-1]["sort"]

    def census(self, prefix: str) -> Census:
        """Each shard numbers its writes in `_seq_no`."""
        writes = {"writes": {"sum": {"field": "_seq_no"}}}
        found = self._search(prefix, {"size": 0, "track_total_hits": True, "aggs": writes})
        return Census(found["hits"]["total"]["value"], str(found.get("aggregations")))

    def edited(self, documents: Sequence[Document]) -> Iterator[str]:
        found = self.call("POST", "/_mget", {"ids": [document.key for document in documents]})["docs"]
        for document, held in zip(documents, found, strict=True):
            # An ingest pipeline may add fields, and a mapping may leave some out of `_source`.
            if any(
                document.record.get(name, value) != value for name, value in held.get("_source", {}).items()
            ):
                yield document.key

    def _search(self, prefix: str, options: dict[str, Any]) -> Any:
        body = {"query": {"prefix": {self.stamp_field: prefix}}, "_source": False, **options}
        answer = self.call("POST", "/_search?allow_partial_search_results=false", body, also=[404])
        return answer if answer is not None else {"hits": {"hits": [], "total": {"value": 0}}}


def _field_names(mapping: dict[str, Any]) -> Iterator[str]:
    for name, field in mapping.get("properties", {}).items():
        yield name
        yield from (f"{name}.{inner}" for inner in _field_names(field))
