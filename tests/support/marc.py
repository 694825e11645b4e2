"""MARCXML from fields as cataloguers write them."""

from xml.sax.saxutils import escape

SLIM = 'xmlns="http://www.loc.gov/MARC21/slim"'


def marc(*lines, kind="a", attributes=SLIM):
    """Each line is a field, such as `650 #0 $a Comets`. `kind` is position 6 of the leader."""
    leader = f"<leader>00000n{kind}m a2200000 i 4500</leader>"
    return f"<record {attributes}>{leader}{''.join(map(_field, lines))}</record>"


def fixed(dates, language="eng"):
    """Field 008 with these positions 06 to 14, in which # is a blank."""
    return f"008 250101{dates.replace('#', ' '):9}enk{' ' * 17}{language} d"


def _field(line):
    tag, rest = escape(line).split(" ", 1)
    if tag < "010":
        return f'<controlfield tag="{tag}">{rest}</controlfield>'
    indicators, *parts = rest.replace("#", " ").split(" $")
    subfields = "".join(f'<subfield code="{part[0]}">{part[2:]}</subfield>' for part in parts)
    return f'<datafield tag="{tag}" ind1="{indicators[0]}" ind2="{indicators[1]}">{subfields}</datafield>'


def binary(*lines, status="n", kind="a", coding="a", encoding="utf-8"):
    """The same lines as a record in ISO 2709. With `encoding="latin-1"`, each character is one byte."""
    directory, body = b"", b""
    for line in lines:
        tag, rest = line.split(" ", 1)
        if tag >= "010":
            indicators, *parts = rest.split(" $")
            rest = indicators.replace("#", " ") + "".join(f"\x1f{part[0]}{part[2:]}" for part in parts)
        field = f"{rest}\x1e".encode(encoding)
        directory, body = directory + b"%b%04d%05d" % (tag.encode(), len(field), len(body)), body + field
    base = 25 + len(directory)
    leader = f"{base + len(body) + 1:05}{status}{kind}m {coding}22{base:05} i 4500"
    return leader.encode() + directory + b"\x1e" + body + b"\x1d"
