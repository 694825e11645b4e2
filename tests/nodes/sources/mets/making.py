"""METS documents to order, and a batch set to put them in."""

import csv
import hashlib
import os
import re
from xml.sax.saxutils import escape, quoteattr

from tests.support.repositories import Ocfl

METS = '<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink" OBJID={}>{}</mets>'
MODS = '<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>{}</title></titleInfo></mods>'
SECTION = '<dmdSec ID="{}"><mdWrap MDTYPE="{}"><xmlData>{}</xmlData></mdWrap></dmdSec>'


def entry(href, content=None, id="FILE", **attributes):
    """A <file>. Given its content, it states size and checksum."""
    if content is not None:
        stated = {"SIZE": len(content), "CHECKSUMTYPE": "MD5", "CHECKSUM": hashlib.md5(content).hexdigest()}
        attributes = stated | attributes
    listed = "".join(f" {key}={quoteattr(str(value))}" for key, value in attributes.items())
    return f'<file ID="{id}"{listed}><FLocat LOCTYPE="URL" xlink:href={quoteattr(href)}/></file>'


def mets(title, *files, objid="same", before="", after=""):
    """Each of `files` is a <file>, or the name of one in files/."""
    entries = [
        file if file.startswith("<") else entry(f"file:{file}", id=f"F{number}")
        for number, file in enumerate(files, 1)
    ]
    description = SECTION.format("dmd1", "MODS", MODS.format(escape(title))) if title else ""
    section = f"<fileSec><fileGrp>{''.join(entries)}</fileGrp></fileSec>"
    return METS.format(quoteattr(objid), before + description + section + after)


def batch(*documents, command="A", type="normal"):
    control = f'<ingestControl command="{command}" type="{type}"/>'
    return "\n".join(['<batch version="2">', control, *documents, "</batch>"])


def alliance(collection):
    islandora = f'<islandora xmlns="" collection="{collection}" contentModel="codu:basic"/>'
    return SECTION.format("dmdAlliance", "OTHER", islandora)


class Space:
    def __init__(self, workspace, path="space/codu/frid"):
        self.workspace, self.path, self.root = workspace, path, workspace.folder / path
        self.repository = Ocfl(workspace.output / "repository")
        (self.root / "mets" / "new").mkdir(parents=True, exist_ok=True)
        self.configure()

    def configure(self, repositories=None, **keys):
        source = {"type": "mets", "path": self.path} | keys
        if repositories:
            source.setdefault("load", ["json", *repositories])
        self.workspace.configure({"s": source}, repositories=repositories or {})

    def put(self, name, content):
        return self.workspace.write(f"{self.path}/{name}", content)

    def move(self, name, to):
        (self.root / name).rename(self.root / to)

    def vouch(self):
        """Says that the files which have come belong to the documents that failed."""
        for path in self.root.glob("failed/*"):
            os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**9))

    def run(self, *arguments, expect=0):
        return self.workspace.run(*arguments, expect=expect)

    def listing(self):
        """Every file but the reports."""
        found = (path.relative_to(self.root) for path in self.root.rglob("*") if not path.is_dir())
        return sorted(str(path) for path in found if path.parts[0] != "logs")

    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.workspace.folder.rglob("*")}

    def objects(self):
        """By label, without collections."""
        found = list(self.repository.records().values())
        assert len({held.label for held in found}) == len(found), "a document has two objects"
        return {held.label: held for held in found}

    def reasons(self):
        """By the name of the METS file."""
        problems = self.workspace.problems()
        return {re.split("[/@]", id)[-2]: problem["reason"] for id, problem in problems.items()}

    def pid_rows(self):
        texts = (path.read_text().splitlines() for path in sorted(self.root.glob("logs/*.csv")))
        return [row for lines in texts for row in csv.DictReader(lines)]

    def reports(self):
        return [path.read_text() for path in sorted(self.root.glob("logs/*.txt"))]

    def tallies(self):
        """Completed, failed and warnings, of each main report."""
        pattern = r"(?m)^(?:Documents Completed|Documents FAILED|Warnings) = (\d+)"
        return [tuple(map(int, re.findall(pattern, report))) for report in self.reports()]
