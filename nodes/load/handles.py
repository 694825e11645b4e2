"""Registers a handle for each object through the Handle.Net JSON API."""

from typing import Any
from urllib.parse import quote

import orjson

from haywain.config.repository import Handles
from haywain.config.workspace import Workspace
from haywain.errors import Incomplete, RecordError
from nodes.load.repository.client import ServerClient

PERMISSIONS = "011111110011"  # all that concerns the handle itself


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
        response = self.client.request("PUT", f"{address}?overwrite=false", headers, body, also={409})
        reply = self._reply(response.data)
        if reply["responseCode"] == 1:
            return
        existing = self._reply(self.client.request("GET", address).data).get("values", [])
        urls = [value["data"]["value"] for value in existing if value["type"] == "URL"]
        if url not in urls:
            fault = f"The handle {handle} exists and leads to {', '.join(urls) or 'no URL'}"
            raise RecordError("HANDLE_TAKEN", f"{fault}; point it at {url}.")

    def _reply(self, data: bytes) -> dict[str, Any]:
        if b'"responseCode"' not in data:
            raise Incomplete(f"{self.client.url} does not answer as a Handle.Net server; correct its `url`.")
        reply: dict[str, Any] = orjson.loads(data)
        return reply


def _value(index: int, kind: str, form: str, value: Any) -> dict[str, Any]:
    return {"index": index, "type": kind, "data": {"format": form, "value": value}}
