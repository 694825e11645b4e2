"""MARC files to JSON Lines, beside pymarc, Catmandu and Metafacture. RECORDS sets another size."""

import os
import random
import shutil
import subprocess

from benchmarks.harness import (
    PEER_SCRIPTS,
    catmandu,
    count_lines,
    first_run,
    measure,
    peer,
    report,
    scratch,
    side_by_side,
)
from benchmarks.providers import words
from tests.support.marc import SLIM, binary, fixed, marc
from tests.support.workspace import PROJECT

COUNT = int(os.environ.get("RECORDS", 100_000))
JARS = PROJECT / ".cache" / "metafacture"


def fields(choose, number):
    """Of a book as a library catalogues it: 22 fields with 41 subfields, and 1.2 kB in ISO 2709."""
    year, name = choose.randint(1800, 2020), f"{words(choose, 1).title()}, {words(choose, 1).title()}"
    return [
        f"001 {choose.getrandbits(16):05}{number}",
        "003 EX",
        f"005 2024{choose.randint(1, 12):02}01101500.0",
        fixed(f"s{year}"),
        f"010 ## $a {number:010}",
        f"020 ## $a 978{number:010} $q (hardback)",
        f"035 ## $a (OCoLC){number}",
        "040 ## $a EX $b eng $c EX $d EX",
        "043 ## $a e-uk-en",
        f"050 00 $a DA{number % 900} $b .B{number % 97} {year}",
        f"082 00 $a 942.{number % 99} $2 23",
        f"100 1# $a {name}, $d {year - 40}-{year + 9}.",
        f"245 10 $a {words(choose, 5)} : $b {words(choose, 6)} / $c {name}.",
        f"264 #1 $a {words(choose, 1)} : $b {words(choose, 3)}, $c {year}.",
        f"300 ## $a {number % 700} pages : $b illustrations ; $c 24 cm",
        f"500 ## $a {words(choose, 20)}.",
        "504 ## $a Includes bibliographical references and index.",
        f"520 ## $a {words(choose, 30)}.",
        *(f"650 #0 $a {words(choose, 2)} $z {words(choose, 1)} $x History." for _ in range(2)),
        f"700 1# $a {words(choose, 2).title()}, $e editor.",
        f"856 40 $u https://example.org/item/{number}",
    ]


def write(workspace, name, count):
    choose, is_xml = random.Random(1), name.endswith(".xml")
    with (workspace.folder / name).open("wb") as file:
        file.write(f"<collection {SLIM}>\n".encode() * is_xml)
        for lines in (fields(choose, number) for number in range(count)):
            file.write(f"{marc(*lines, attributes='')}\n".encode() if is_xml else binary(*lines))
        file.write(b"</collection>\n" * is_xml)
    workspace.configure({"s": {"type": "marc", "path": name}}, defaults={})


def metafacture(name, cwd):
    if not (JARS / "Peer.class").exists():
        source = PEER_SCRIPTS / "metafacture"
        copy = ["dependency:copy-dependencies", f"-DoutputDirectory={JARS}"]
        subprocess.run(["mvn", "-B", "-q", "-f", source / "pom.xml", *copy], check=True)
        subprocess.run(["javac", "-cp", f"{JARS}/*", "-d", JARS, source / "Peer.java"], check=True)
    result = measure(shutil.which("java"), "-cp", f"{JARS}:{JARS}/*", "Peer", name, cwd=cwd)
    assert count_lines(cwd / "peer.jsonl") == COUNT
    return result


def beside_peers(form, name, catmandu_type):
    with scratch() as workspace:
        write(workspace, name, COUNT)
        ours, *theirs = side_by_side(
            lambda: first_run(workspace, records=COUNT),
            lambda: peer("marc_pymarc.py", name, cwd=workspace.folder, records=COUNT),
            lambda: catmandu("MARC", name, "--type", catmandu_type, cwd=workspace.folder, records=COUNT),
            lambda: metafacture(name, workspace.folder),
        )
        for peer_name, measured in zip(["pymarc", "Catmandu", "Metafacture"], theirs, strict=True):
            report(f"{COUNT:,} records in {form}", ours, peer_name, measured)
        write(workspace, name, 10 * COUNT)
        report(f"{10 * COUNT:,} records in {form}", first_run(workspace, records=10 * COUNT))


if __name__ == "__main__":
    beside_peers("ISO 2709", "dump.mrc", "ISO")
    beside_peers("MARCXML", "dump.xml", "XML")
