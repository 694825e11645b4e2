"""A source whose records a test shapes freely: a local OAI-PMH page, and a transform that reads the shape."""

import hashlib
import json
from xml.sax.saxutils import escape

TRANSFORM = """
import json, msgspec
from haywain import transform
from haywain.record import Record

@transform("*")
def shape(record):
    wishes = json.loads(bytes.fromhex(record.fields.pop("description")[0]))
    return msgspec.convert(msgspec.to_builtins(record) | wishes, Record)
"""
PAGE = '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>{}</ListRecords></OAI-PMH>'
HEADER = "<header{}><identifier>{}</identifier><datestamp>2020-01-01</datestamp></header>"
METADATA = """<metadata><dc xmlns="http://www.openarchives.org/OAI/2.0/oai_dc/"
xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:description>{}</dc:description></dc></metadata>"""


class Archive:
    """`records` holds the attributes of each record by its id, or None for one that is deleted."""

    def __init__(self, workspace, repositories, **keys):
        self.workspace, self.records = workspace, {}
        workspace.write("shape.py", TRANSFORM)
        self.configure(repositories, **keys)

    def configure(self, repositories, **keys):
        source = {
            "type": "oai",
            "path": "page.xml",
            "transforms": ["shape.py"],
            "load": ["json", *repositories],
        }
        self.workspace.configure({"s": source | keys}, repositories=repositories)

    def set(self, id, title=None, **attributes):
        self.records[id] = {"title": title or f"Title of {id}", **attributes}

    def delete(self, id):
        self.records[id] = None

    def file(self, name, content, algorithm="md5", **attributes):
        """Writes a content file, and gives its entry for a record's `files`."""
        self.workspace.write(location := f"files/{name}", content)
        checksum = algorithm and f"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"
        return {"name": name, "location": location, "size": len(content), "checksum": checksum} | attributes

    def write(self):
        records = (
            HEADER.format("", escape(id)) + METADATA.format(json.dumps(record).encode().hex())
            if record
            else HEADER.format(' status="deleted"', escape(id))
            for id, record in self.records.items()
        )
        self.workspace.write("page.xml", PAGE.format("".join(f"<record>{each}</record>" for each in records)))

    def run(self, *arguments, expect=0):
        self.write()
        return self.workspace.run(*arguments, expect=expect)

    def command(self, *arguments, expect=0):
        result = self.workspace.haywain(*arguments)
        assert result.code == expect, result.text
        return result

    def reasons(self):
        return {id: problem["reason"] for id, problem in self.workspace.problems().items()}
