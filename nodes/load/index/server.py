"""What record targets that speak JSON over HTTP share."""

from collections.abc import Container
from typing import Any, NoReturn

import orjson

from haywain.config.repository import Repository
from haywain.config.workspace import Workspace
from haywain.errors import Incomplete, RecordError
from nodes.load.index.model import RecordTarget
from nodes.load.repository.client import ServerClient
from nodes.load.repository.model import Busy

LISTED_AT_ONCE = 10_000  # the most that OpenSearch allows
_BAD_CONTENT = (400, 409, 413, 500)  # the statuses that one document can cause


class _Answer(dict[str, Any]):
    """A gateway may answer 200 with JSON of its own."""

    url = ""

    def __missing__(self, key: str) -> NoReturn:
        raise Incomplete(
            f"The answer from {self.url} lacks '{key}', so it is not the index's own; check the "
            "repository's `url`, and any gateway in front of it."
        )


class SearchServer(RecordTarget):
    needs_url = is_thread_safe = True

    def __init__(self, repository: Repository, workspace: Workspace) -> None:
        super().__init__(repository, workspace)
        self.client = ServerClient(repository, workspace, repository.connections)

    def call(
        self,
        method: str,
        path: str,
        body: Any = None,
        media_type: str = "application/json",
        also: Container[int] = (),
    ) -> Any:
        """The answer's JSON, or None for a status in `also`. A RecordError is a fault of the body."""
        url, headers = self.client.url + path, {"Content-Type": media_type}
        body = body if isinstance(body, bytes | None) else orjson.dumps(body)
        try:
            response = self.client.request(method, url, headers, body, also=(*_BAD_CONTENT, 404))
        except Busy:
            raise
        except RecordError as error:
            raise Incomplete(str(error)) from None
        if response.status in also:
            return None
        if response.status == 404:
            raise Incomplete(f"{url.partition('?')[0]} is not found; correct the repository's `url`.")
        try:
            answer = orjson.loads(response.data)
        except orjson.JSONDecodeError:
            answer = None
        if response.status in _BAD_CONTENT:
            raise RecordError("REFUSED", describe(answer) or f"{response.status} {response.reason}")
        if not isinstance(answer, dict):
            raise Incomplete(f"{self.client.url} does not answer in JSON; correct the repository's `url`.")
        answer = _Answer(answer)
        answer.url = self.client.url
        return answer


def describe(answer: Any) -> str:
    """The message in an error of Solr or OpenSearch."""
    error = answer.get("error") if isinstance(answer, dict) else None
    if not isinstance(error, dict):
        return str(error or "")
    return str(error.get("msg") or error.get("reason") or "")
