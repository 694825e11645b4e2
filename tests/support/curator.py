"""Changes objects as another program would, and damages them as a disk would."""

import json
import shutil
from hashlib import sha512

from tests.support.repositories import Fedora, Ocfl

PREDICATES = {"label": "http://purl.org/dc/terms/title", "state": "info:fedora/fedora-system:def/model#state"}


def curator_of(repository):
    kind = OcflCurator if isinstance(repository, Ocfl) else FedoraCurator
    return kind(repository)


def stored_files(repository, content):
    """The files in the target's own storage that have this content."""
    if isinstance(repository, Ocfl):
        root = repository.root
    else:
        root = repository.server.folder / (
            "data/ocfl-root" if isinstance(repository, Fedora) else "fedora/data"
        )
    files = (path for path in root.rglob("*") if path.is_file() and path.stat().st_size == len(content))
    return [path for path in files if path.read_bytes() == content]


class OcflCurator:
    def __init__(self, repository):
        self.repository = repository

    def write(self, pid, name, content):
        """Adds a version. No content removes the file."""
        folder = self.repository.folder(pid)
        inventory = json.loads((folder / "inventory.json").read_bytes())
        last = inventory["versions"][inventory["head"]]
        digests = {path: digest for digest, paths in last["state"].items() for path in paths}
        path = next((one for one in digests if one in (name, f"{name}.xml") or f"/{name}/" in one), name)
        head = inventory["head"] = f"v{len(inventory['versions']) + 1}"
        (folder / head).mkdir()
        digests.pop(path, None)
        if content is not None:
            digests[path] = sha512(content).hexdigest()
            inventory["manifest"][digests[path]] = [f"{head}/content/{name}"]
            (folder / head / "content").mkdir()
            (folder / head / "content" / name).write_bytes(content)
        state = {digest: [one for one in digests if digests[one] == digest] for digest in digests.values()}
        user = {"name": "A curator", "address": "mailto:curator@example.org"}
        inventory["versions"][head] = last | {"state": state, "user": user}
        data = json.dumps(inventory).encode()
        for place in (folder, folder / head):
            (place / "inventory.json").write_bytes(data)
            (place / "inventory.json.sha512").write_text(f"{sha512(data).hexdigest()} inventory.json\n")

    def describe(self, pid, key, value):
        """`key` is "label" or "state"."""
        inventory = json.loads(((folder := self.repository.folder(pid)) / "inventory.json").read_bytes())
        state = inventory["versions"][inventory["head"]]["state"]
        digest = next(digest for digest, paths in state.items() if "object.json" in paths)
        described = json.loads((folder / inventory["manifest"][digest][0]).read_bytes())
        self.write(pid, "object.json", json.dumps(described | {key: value}).encode())

    def remove(self, pid, name):
        self.write(pid, name, None)

    def erase(self, pid):
        shutil.rmtree(folder := self.repository.folder(pid))
        for parent in folder.parents[:3]:
            if not any(parent.iterdir()):
                parent.rmdir()


class FedoraCurator:
    def __init__(self, repository):
        self.call, self.is_fedora3 = repository.call, not isinstance(repository, Fedora)

    def _path(self, pid, name):
        return f"/objects/{pid}/datastreams/{name}" if self.is_fedora3 else f"/{pid}/{name}"

    def write(self, pid, name, content):
        headers = {"Content-Type": "application/octet-stream"}
        method, query = ("POST", {"controlGroup": "M"}) if self.is_fedora3 else ("PUT", {})
        self.call(method, self._path(pid, name), params=query, data=content, headers=headers)

    def describe(self, pid, key, value):
        if self.is_fedora3:
            self.call("PUT", f"/objects/{pid}", params={key: value if key == "label" else value[0].upper()})
            return
        about, value = f"<> <{PREDICATES[key]}>", value if key == "label" else value.capitalize()
        update = f'DELETE {{ {about} ?old }} INSERT {{ {about} "{value}" }} WHERE {{ {about} ?old }}'
        self.call("PATCH", f"/{pid}", data=update, headers={"Content-Type": "application/sparql-update"})

    def remove(self, pid, name):
        if self.is_fedora3:  # its stock policy purges only what is marked as deleted
            self.call("PUT", self._path(pid, name), params={"dsState": "D", "ignoreContent": "true"})
        self.call("DELETE", self._path(pid, name))

    def erase(self, pid):
        if self.is_fedora3:
            self.call("PUT", f"/objects/{pid}", params={"state": "D"})
            self.call("DELETE", f"/objects/{pid}")
        else:
            self.call("DELETE", f"/{pid}")
            self.call("DELETE", f"/{pid}/fcr:tombstone")
