"""Registers a handle for each object through the Handle.Net JSON API."""

from typing import Any
from urllib.parse import quote

import orjson

from haywain.config.repository import Handles
from haywain.config.workspace import Workspace
from haywain.errors import Incomplete, RecordError
from nodes.load.repository.client import ServerClient

PERMISSIONS = "011111110011"  # all that concerns the handle itself
CREATED, EXISTS, WRONG_PREFIX = 1, 101, 301  # response codes; those from 400 on concern the login
_REFUSALS = {400, 403, 409}


class Registry:
    def __init__(self, handles: Handles, workspace: Workspace, connections: int) -> None:
        # Its user names hold a colon, which Basic authentication would take for their end.
        user = quote(handles.username or "", safe="/%")
        self.client = ServerClient(handles, workspace, connections, user)
        index, _, owner = (handles.admin or f"200:0.NA/{handles.prefix}").partition(":")
        self.admin = {"handle": owner, "index": int(index), "permissions": PERMISSIONS}

    def register(self, handle: str, url: str) -> None:
        """Safe to repeat, and never replaces a handle that leads elsewhere."""
        address = f"{self.client.url.removesuffix('/api/handles')}/api/handles/{quote(handle, safe='/:')}"
        values = [_value(1, "URL", "string", url), _value(100, "HS_ADMIN", "admin", self.admin)]
        body, headers = orjson.dumps({"values": values}), {"Content-Type": "application/json"}
        response = self.client.request("PUT", f"{address}?overwrite=false", headers, body, also=_REFUSALS)
        reply = self._reply(response.data)
        if (code := reply["responseCode"]) == CREATED:
            return
        if code != EXISTS:
            raise self._refusal(handle, code, reply.get("message", ""))
        existing = self._reply(self.client.request("GET", address).data).get("values", [])
        urls = [value["data"]["value"] for value in existing if value["type"] == "URL"]
        if url not in urls:
            fault = f"The handle {handle} exists and leads to {', '.join(urls) or 'no URL'}"
            raise RecordError("HANDLE_TAKEN", f"{fault}; point it at {url}.")

    def _refusal(self, handle: str, code: int, message: str) -> Exception:
        url, prefix = self.client.url, handle.partition("/")[0]
        if code == WRONG_PREFIX:
            return Incomplete(f"{url} does not serve the prefix {prefix}; correct `prefix`.")
        if code >= 400 and url.startswith("http:"):
            return Incomplete(f"{url} takes no login over plain HTTP; start its `url` with https://.")
        if code >= 400:
            remedy = "check `username`, its password and its rights"
            return Incomplete(f"{url} does not let this user create handles (code {code}); {remedy}.")
        return RecordError("REFUSED", f"{url} refused {handle} (code {code}). {message}".strip())

    def _reply(self, data: bytes) -> dict[str, Any]:
        if b'"responseCode"' not in data:
            raise Incomplete(f"{self.client.url} does not answer as a Handle.Net server; correct its `url`.")
        reply: dict[str, Any] = orjson.loads(data)
        return reply


def _value(index: int, kind: str, form: str, value: Any) -> dict[str, Any]:
    return {"index": index, "type": kind, "data": {"format": form, "value": value}}
