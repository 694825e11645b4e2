"""MARCXML from fields as cataloguers write them."""

from xml.sax.saxutils import escape

SLIM = 'xmlns="http://www.loc.gov/MARC21/slim"'


def marc(*lines, kind="a", attributes=SLIM):
    """Each line is a field, such as `650 #0 $a Comets`. `kind` is position 6 of the leader."""
    leader = f"<leader>00000n{kind}m a2200000 i 4500</leader>"
    return f"<record {attributes}>{leader}{''.join(map(_field, lines))}</record>"


def fixed(dates, language="eng"):
    """Field 008 with these positions 06 to 14, in which # is a blank."""
    return f"008 850101{dates.replace('#', ' '):9}enk{' ' * 17}{language} d"


def _field(line):
    tag, rest = escape(line).split(" ", 1)
    if tag < "010":
        return f'<controlfield tag="{tag}">{rest}</controlfield>'
    indicators, *parts = rest.replace("#", " ").split(" $")
    subfields = "".join(f'<subfield code="{part[0]}">{part[2:]}</subfield>' for part in parts)
    return f'<datafield tag="{tag}" ind1="{indicators[0]}" ind2="{indicators[1]}">{subfields}</datafield>'
