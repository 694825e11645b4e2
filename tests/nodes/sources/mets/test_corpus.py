"""Public samples, as FedoraApp, DSpace, Archivematica, Goobi, Kitodo and others wrote them."""

import re
import shutil
from pathlib import PurePosixPath

import pytest

BEAR = "a-bear-in-the-bushes-ursus-americanus.jpg"

# The start of the title, and the names of the first files.
EXPECTED = {
    "archivematica-aip-no-dmd": ("easy_1488911181", ["abc.txt", "METS.xml"]),
    "archivematica-dc": ("csv-48accdf3", ["Landing_zone.jpg"]),
    "board-borndigital-mets2": ("Understanding and implementing METS", []),
    "board-simple-mets1": (None, ["myfile1.pdf", "myfile2.pdf"]),
    "board-simple-mets2": (None, ["myfile1.pdf", "myfile2.pdf"]),
    "brown-cdi": ("The Camp Grant Massacre", ["ara_cargill.xml"]),
    "denver-batch-mixed": ("llama alpaca animal face", [BEAR]),
    "denver-batch-pid-in-objid": ("Beaver at snow", ["beaver-at-snow.jpg", "beaver-at-snow_access.jpg"]),
    "denver-batch-reply-with-pid": ("A black bear and cub travel", ["a-black-bear-and-cub-travel.jpg"]),
    "denver-batch-single": ("llama alpaca animal face", [BEAR]),
    "dspace-sword-sip": (
        "Attempts to detect retrotransposition and de",
        ["pdf1.pdf", "pdf2.pdf", "pdf3.pdf"],
    ),
    "hathitrust-mets1": (None, ["00000001.html", "00000001.txt", "00000001.jp2", "00000002.tif"]),
    "kitodo-anchor-no-files": ("Geister, Zauber, Hexen- und Kobolds-Geschichten", []),
    "kitodo-dfg-volume": ("Daß Juristen gute Christen", []),
    "kitodo-newspaper-issue": ("Der Reichs-Adler", []),
    "ocrd-workspace": (None, []),
    "sbb-goobi-many-dmdsecs": ("Des Grafen und der Gräfin von Pembrock", ["00000001.tif", "00000002.tif"]),
}


def hrefs(path):
    return re.findall(r'FLocat\s[^>]*?(?:href|LOCREF)="(?:file:)?([^"]+)', path.read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_title_and_files(workspace, corpus, name):
    path, (title, first) = corpus / "mets" / f"{name}.xml", EXPECTED[name]
    workspace.source(type="mets", path=str(path), load=["json"]).run()
    (record,) = workspace.records().values()
    assert record["title"].startswith(title) if title else record["title"] is None
    locations = [file["location"].removeprefix(f"{path.parent}/") for file in record.get("files", [])]
    assert sorted(locations) == sorted(hrefs(path))
    assert [PurePosixPath(location).name for location in locations[: len(first)]] == first


def test_fedora_app_batch_files_in_a_set(space, corpus):
    (space.root / "work").mkdir()
    for path in corpus.glob("mets/denver-*"):
        shutil.copy(path, space.root / "work")
        for href in hrefs(path):
            space.put(f"files/{href}", href)
    space.run(expect=1)
    rows = space.pid_rows()
    six = [row for row in rows if row["Ingest File"].startswith("denver-batch-six")]
    assert (len({row["PID"] for row in six}), {row["OBJID"] for row in six}) == (6, {"TestOBJID"})
    assert {row["dmdSec ID"] for row in rows if "mixed" in row["Ingest File"]} == {"dmdSec_TEST.id1"}
    assert space.repository.objects()["demo:37"].streams["beaver-at-snow"] == b"beaver-at-snow.jpg"
    assert space.tallies() == [(10, 2, 1)]
    for words in ("update-meta.xml is not well-formed", "update-pco.xml is not well-formed", "holds no METS"):
        assert words in space.reports()[0]


# The number of pages, and the roles.
PLACES = {
    "archivematica-dc": (0, {"original", "preservation", "submissionDocumentation", "metadata"}),
    "hathitrust-mets1": (12, {"image", "ocr", "coordOCR", "zip archive", "source METS"}),
    "kitodo-dfg-volume": (17, {"MAX", "DOWNLOAD"}),
    "sbb-goobi-many-dmdsecs": (195, {"DEFAULT"}),
}


@pytest.mark.parametrize("name", PLACES)
def test_pages_and_roles_with_the_paths_of_another_machine(space, corpus, name):
    def moved(match):
        path = re.sub(r"^\w+://[^/]*/", "", match[2]).replace("//", "/")
        space.put(f"files/disk/{path}", path)
        return f"{match[1]}file:///D:/scans/{path}"

    text = (corpus / "mets" / f"{name}.xml").read_text()
    space.put("mets/new/a.xml", re.sub(r'(FLocat\s[^>]*?href=")([^"]+)', moved, text))
    space.configure(verify_checksums=False)
    space.run()
    (record,), (pages, roles) = space.workspace.records().values(), PLACES[name]
    assert {file.get("page") for file in record["files"]} - {None} == set(range(1, pages + 1))
    assert {file["role"] for file in record["files"]} == roles
    assert all(path.startswith("completed/") for path in space.listing())
