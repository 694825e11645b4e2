"""The collection policy, without which Islandora 7 lets nobody add objects to a collection."""

from lxml.builder import ElementMaker

from haywain import xml
from nodes.load.repository.pids import as_pid
from nodes.load.repository.stream import Stream

COLLECTION_MODEL, POLICY = "islandora:collectionCModel", "COLLECTION_POLICY"
_NAMESPACE = "http://www.islandora.ca"
_make = ElementMaker(namespace=_NAMESPACE, nsmap={None: _NAMESPACE})


def collection_policy(pid: str, member_model: str | None) -> Stream:
    """It has no content version: once written it is the curators', and their edits are no conflict."""
    models = dict.fromkeys(filter(None, [COLLECTION_MODEL, as_pid(member_model or "")]))
    namespace = pid.partition(":")[0]
    allowed = (
        _make.content_model(dsid="ISLANDORACM", name=one, namespace=namespace, pid=one) for one in models
    )
    parts = _make.search_terms(), _make.staging_area(), _make.relationship("isMemberOfCollection")
    content = xml.to_bytes(_make.collection_policy(_make.content_models(*allowed), *parts, name=""))
    return Stream(
        name=POLICY, label="Collection Policy", media_type="text/xml", content=content, size=len(content)
    )
