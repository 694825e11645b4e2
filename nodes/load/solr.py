"""A Solr core or collection."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

from haywain.config.repository import STAMP, Repository
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError, RecordError
from nodes.load.index.model import Census, Document, Refusals
from nodes.load.index.server import LISTED_AT_ONCE, SearchServer
from nodes.load.repository.model import Busy

_LONGEST_STRING = 32_766 // 4  # characters; Lucene's limit is in bytes
# The dynamic fields of the stock configset: `_txt` is for searching, and `_s` and `_ss` for facets.
_SUFFIXES = {
    **dict.fromkeys(("source", "provider", "date", "rights", "url", "thumbnail", "manifest", STAMP), "s"),
    **dict.fromkeys(("title", "other_titles", "descriptions", "rights_text"), "txt"),
    **dict.fromkeys(("creators", "contributors", "publishers", "subjects", "places"), "txt ss"),
    **dict.fromkeys(("languages", "types", "identifiers"), "ss"),
    **dict.fromkeys(("year_from", "year_to"), "i"),
}


class Solr(SearchServer):
    default_names = {
        "id": ["record_id_s"],
        **{key: [f"{key}_{suffix}" for suffix in suffixes.split()] for key, suffixes in _SUFFIXES.items()},
    }

    def __init__(self, repository: Repository, workspace: Workspace) -> None:
        super().__init__(repository, workspace)
        if "id" in self.layout.keys_by_name:
            raise ConfigError("Solr's field `id` holds each document's key; name another under `fields`.")

    def send(self, documents: Sequence[Document]) -> Refusals:
        return self._update([_as_solr(document) for document in documents])

    def delete(self, keys: Sequence[str]) -> Refusals:
        return self._update({"delete": keys})

    def commit(self) -> None:
        self._update({"commit": {}})

    def _update(self, body: Any) -> Refusals:
        """A core with a tolerant update chain answers 200, and lists what it refused."""
        header = self.call("POST", "/update?wt=json&omitHeader=false", body)["responseHeader"]
        return {error["id"]: error["message"] for error in header.get("errors", ())}

    def stamps(self, prefix: str) -> Iterator[tuple[str, str]]:
        last, cursor = None, "*"
        while cursor != last:
            page = {"fl": f"id,{self.stamp_field}", "sort": "id asc", "rows": LISTED_AT_ONCE}
            answer = self._select("prefix", self.stamp_field, prefix, cursorMark=cursor, **page)
            for held in answer["response"]["docs"]:
                if self.stamp_field not in held:
                    raise ConfigError(f"The field {self.stamp_field} must be a stored string in Solr.")
                yield held["id"], min(_values(held[self.stamp_field]))
            last, cursor = cursor, answer["nextCursorMark"]

    def census(self, prefix: str) -> Census:
        """Solr gives each write a higher `_version_`."""
        select = partial(self._select, "prefix", self.stamp_field, prefix)
        try:
            found = select(sort="_version_ desc", fl="_version_", rows=1)["response"]
        except Busy:
            raise
        except RecordError:  # a core with no update log need not have that field
            found = select(rows=0)["response"]
        return Census(found["numFound"], "".join(str(one.get("_version_")) for one in found["docs"]))

    def edited(self, documents: Sequence[Document]) -> Iterator[str]:
        wanted = {document.key: _as_solr(document) for document in documents}
        found = self._select("terms", "id", ",".join(wanted), fl="*", rows=len(wanted))["response"]["docs"]
        # A field that no document shows may be one that Solr indexes and does not store.
        stored = self.layout.keys_by_name.keys() & {name for held in found for name in held}
        for held in found:
            if any(_values(held.get(name)) != _values(wanted[held["id"]].get(name)) for name in stored):
                yield held["id"]

    def _select(self, parser: str, field: str, value: str, **options: Any) -> Any:
        """The parameters overrule the defaults that Blacklight and VuFind give the search handler."""
        query = {"q": "*:*", "defType": "lucene", "facet": "false", "spellcheck": "false", "wt": "json"}
        query |= {"fq": f"{{!{parser} f=$field v=$value}}", "field": field, "value": value}
        return self.call(
            "POST", "/select", urlencode(query | options).encode(), "application/x-www-form-urlencoded"
        )


def _as_solr(document: Document) -> dict[str, Any]:
    fields = {name: value for name, value in document.record.items() if value or value == 0}
    if len(fields.get("record_id_s", "")) > _LONGEST_STRING:
        fields["record_id_txt"] = fields.pop("record_id_s")
    fields["id"] = document.key
    return fields


def _values(field: Any) -> set[str]:
    """Whether a field is a list, and in which order, depends on the schema."""
    return set() if field is None else set(map(str, field)) if isinstance(field, list) else {str(field)}
