"""oai-repo on waitress, over ready-made documents in SQLite. It reads each page with one query by key."""

import sqlite3
import sys
from urllib.parse import parse_qsl

import oai_repo
import waitress
from lxml import etree

IDENTIFY = oai_repo.Identify(
    "Peer",
    "http://127.0.0.1/oai",
    ["a@example.org"],
    "2000-01-01T00:00:00Z",
    "persistent",
    "YYYY-MM-DDThh:mm:ssZ",
)
FORMATS = [
    oai_repo.MetadataFormat(prefix, "http://example.org/schema.xsd", "http://example.org/namespace")
    for prefix in ("oai_dc", "mods")
]
database = sqlite3.connect("peer.sqlite", check_same_thread=False)
(SIZE,) = database.execute("SELECT max(number) FROM records").fetchone()


class Data(oai_repo.DataInterface):
    limit = 500

    def get_identify(self):
        return IDENTIFY

    def get_metadata_formats(self, identifier=None):
        return FORMATS

    def list_identifiers(self, prefix, filter_from=None, filter_until=None, filter_set=None, cursor=0):
        sql = f"SELECT id, datestamp, {prefix} FROM records WHERE number > ? ORDER BY number LIMIT ?"
        self.page = database.execute(sql, (cursor, self.limit)).fetchall()
        return [row[0] for row in self.page], SIZE, None

    def get_records_header(self, identifiers):
        return [oai_repo.RecordHeader(id, datestamp, ["s"]) for id, datestamp, _ in self.page]

    def get_records_metadata(self, identifiers, prefix):
        return [etree.fromstring(row[2]) for row in self.page]

    def get_records_abouts(self, identifiers):
        return [[] for _ in identifiers]


def app(environ, start_response):
    body = bytes(oai_repo.OAIRepository(Data()).process(dict(parse_qsl(environ["QUERY_STRING"]))))
    start_response("200 OK", [("Content-Type", "text/xml"), ("Content-Length", str(len(body)))])
    return [body]


waitress.serve(app, host="127.0.0.1", port=int(sys.argv[1]))
