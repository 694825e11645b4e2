import subprocess
import sys

from lxml import etree

from haywain.files import safe_name

RECORD = """<record><header><identifier>{0}</identifier><datestamp>2020-01-01</datestamp></header><metadata>
<dc xmlns="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:title>{1}</dc:title><dc:creator>al-Sufi</dc:creator></dc></metadata></record>"""
DELETED = """<record><header status="deleted"><identifier>{0}</identifier>
<datestamp>2020-01-02</datestamp></header></record>"""


def harvest(folder, titles, mods="{}"):
    """Runs the command, and gives each file's inode, which changes when the file is written again."""
    records = "".join((RECORD if title else DELETED).format(id, title) for id, title in titles.items())
    (folder / "page.xml").write_text(
        f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>{records}</ListRecords></OAI-PMH>'
    )
    (folder / "sources.yaml").write_text(
        f"sources:\n  s: {{type: oai, path: page.xml, load: [mods], mods: {mods}}}"
    )
    done = subprocess.run(
        [sys.executable, "-m", "haywain", "run"], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return {path.name: path.stat().st_ino for path in (folder / "output/s/mods").iterdir()}


def test_the_files_follow_the_records(tmp_path, check_mods):
    same, changed, gone, lost = ids = ["oai:A", "oai:a", "../../gone", "lost"]
    name, folder = {id: f"{safe_name(id)}.xml" for id in ids}, tmp_path / "output/s/mods"
    titles = dict.fromkeys(ids, "Stars")
    first = harvest(tmp_path, titles)
    assert set(first) == set(name.values())
    check_mods(etree.parse(folder / name[same]))

    titles |= {changed: "Comets", gone: None}
    second = harvest(tmp_path, titles)
    assert set(second) == set(first) - {name[gone]}
    assert second[name[same]] == first[name[same]]
    assert "Comets" in (folder / name[changed]).read_text()

    (folder / name[lost]).unlink()
    (folder / "notes.txt").write_text("A user's own file")
    (folder / f".{name[gone]}.draft").write_text("Left by a run that was killed")
    third = harvest(tmp_path, titles)
    assert set(third) == {*second, "notes.txt"}
    assert third[name[same]] == first[name[same]]

    harvest(tmp_path, titles, mods="{creator: scribe}")
    assert ">scribe<" in (folder / name[same]).read_text()
