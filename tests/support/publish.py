"""`haywain publish` as a process of its own, and a strict harvester for it."""

import re
import signal
import time

import requests
from lxml import etree

from tests.support.push import eventually

OAI = "{http://www.openarchives.org/OAI/2.0/}"
PUBLISHER = {"name": "AT&T hub", "identifier": "hub.example.org", "admin_email": "metadata@example.org"}


class Hub:
    def __init__(self, workspace, port=0, validate=lambda tree: None):
        self.workspace, self.port, self.validate = workspace, port, validate
        self._log = workspace.folder / "publish.log"
        self.start()

    def start(self):
        with self._log.open("w") as log:
            self.process = self.workspace.start("haywain", "publish", "--port", self.port, stdout=log)
        eventually(lambda: "Listening" in self.log or self.process.poll() is not None)
        found = re.search(r"Listening on (http://127\.0\.0\.1:(\d+)/oai)", self.log)
        assert found, self.log
        self.url, self.port = found[1], int(found[2])

    @property
    def log(self):
        return self._log.read_text()

    def stop(self, by=signal.SIGTERM):
        self.process.send_signal(by)
        return self.process.wait(60)

    def ask(self, verb=None, /, *, method="GET", query=None, **arguments):
        """The root of the response. `since` stands for `from`."""
        pairs = {"from" if name == "since" else name: value for name, value in arguments.items()}
        pairs = {"verb": verb, **pairs} if query is None else query
        place = {"params": pairs} if method == "GET" else {"data": pairs}
        response = requests.request(method, self.url, timeout=120, **place)
        assert response.status_code == 200 and response.headers["Content-Type"].startswith("text/xml")
        self.validate(root := etree.fromstring(response.content))
        return root

    def pages(self, verb="ListRecords", metadataPrefix="oai_dc", **arguments):
        page = self.ask(verb, metadataPrefix=metadataPrefix, **arguments)
        while error_of(page) != "noRecordsMatch":
            assert not error_of(page)
            yield page
            if not (token := page.findtext(f".//{OAI}resumptionToken")):
                return
            page = self.ask(verb, resumptionToken=token)

    def titles(self, **arguments):
        """By the identifier's part after the repository's. None for a deleted record."""
        return dict(pair for page in self.pages(**arguments) for pair in titles_in(page))

    def now(self):
        return self.ask("Identify").findtext(f"{OAI}responseDate")

    def next_second(self):
        """A date that is later than all that has happened."""
        time.sleep(1.001 - time.time() % 1)
        return self.now()


def error_of(root):
    return next((error.get("code") for error in root.iterfind(f"{OAI}error")), None)


def titles_in(root):
    for record in root.iter(f"{OAI}record"):
        name = short(record.findtext(f"{OAI}header/{OAI}identifier"))
        is_deleted = record.find(f"{OAI}header").get("status") == "deleted"
        assert is_deleted == (record.find(f"{OAI}metadata") is None)
        yield name, record.findtext(".//{*}title")


def short(identifier):
    return identifier.removeprefix(f"oai:{PUBLISHER['identifier']}:")
