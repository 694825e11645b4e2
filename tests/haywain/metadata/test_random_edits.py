"""Random edits to fields whose texts have marker words: what goes out is nowhere, and what goes in is alone.

A marker is a capital Q, and six letters. Those of one name, heading or statement are a family.
A new name may have the role of the one that it replaces.
"""

import random
import re
from string import ascii_lowercase

import pytest
from lxml import etree

from haywain.errors import RecordError
from haywain.metadata.common import CommonMapper, encode_common
from haywain.metadata.dublin_core_writer import to_dublin_core
from haywain.metadata.mods_writer.document import to_mods
from haywain.record import encode
from haywain.verbs import look_up, note_look_ups
from tests.support.edits import followed
from tests.support.marc import marc

markers = re.compile(r"Q[a-z]{6}").findall
WEB = "https://example.org"
# Each * becomes a marker. A line is a family.
MARC = [
    "100 1# $a *, $d 1750-1848, $e author. $0 *",
    "245 10 $a * : $b *",
    "260 ## $a * : $b *,",
    "500 ## $a *",
    "520 ## $a *",
    f"540 ## $a * $u {WEB}/*",
    "540 ## $a https://creativecommons.org/licenses/by/4.0/",
    "600 10 $a *, $c *, $v *.",
    "650 #0 $a * $z * $x *. $0 *",
    "650 #7 $a *; * $z *. $2 fast",
    "650 #0 $a *.",
    "651 #0 $a * $x *.",
    "653 ## $a *",
    "655 #7 $a * $2 aat",
    "700 1# $a *, $c *, $e *. $u *",
    "700 1# $a *; *, $c *, $e *.",
    "710 2# $a *. $b *.",
    f"856 40 $u {WEB}/*",
    f"856 42 $u {WEB}/*.jpg $3 Thumbnail",
]
MODS = [
    "<titleInfo><title>*</title><subTitle>*</subTitle></titleInfo>",
    f'<name valueURI="{WEB}/*"><namePart>*</namePart><role><roleTerm>author</roleTerm></role></name>',
    '<name><namePart type="family">*</namePart><namePart type="given">*</namePart>'
    "<affiliation>*</affiliation><role><roleTerm>*</roleTerm></role></name>",
    "<name><namePart>*; *</namePart><nameIdentifier>*</nameIdentifier></name>",
    f'<subject valueURI="{WEB}/*"><topic>*</topic><geographic>*</geographic></subject>',
    "<subject><topic>*; *</topic><geographic>*</geographic><temporal>*</temporal></subject>",
    "<originInfo><publisher>*</publisher></originInfo>",
    "<abstract>*</abstract>",
    f'<accessCondition xlink:href="{WEB}/*">*</accessCondition>',
    f"<location><url>{WEB}/*</url></location>",
    f'<location><url access="preview">{WEB}/*.jpg</url></location>',
]
DATACITE = [
    "<titles><title>*</title></titles>",
    "<creators><creator><creatorName>*, *</creatorName><familyName>=0</familyName><givenName>=1</givenName>"
    "<affiliation>*</affiliation></creator>",
    "<creator><creatorName>*; *</creatorName><nameIdentifier>*</nameIdentifier></creator></creators>",
    "<publisher>*</publisher>",
    f'<subjects><subject valueURI="{WEB}/*">*</subject>',
    "<subject>*; *</subject></subjects>",
    f'<rightsList><rights rightsURI="{WEB}/*">*</rights></rightsList>',
    "<descriptions><description>*</description></descriptions>",
]
FORMATS = {
    "marc": (MARC, lambda lines: marc(*lines)),
    "mods": (MODS, lambda lines: f'<mods xmlns="http://www.loc.gov/mods/v3">{"".join(lines)}</mods>'),
    "datacite": (
        DATACITE,
        lambda lines: f'<resource xmlns="http://datacite.org/schema/kernel-4">{"".join(lines)}</resource>',
    ),
}
# A new text in one of these is another name, heading or licence.
HEADS = {"100a", "540a", "600a", "650a", "651a", "700a", "710a", "familyname"}
HEADS |= {"creator", "contributor", "subject", "rights", "accesscondition"}
# One in these is in the common record and in Dublin Core too.
EVERYWHERE = HEADS | {"650z", "260b", "520a", "description", "abstract", "publisher"}


def marker(chance):
    return "Q" + "".join(chance.sample(ascii_lowercase, 6))


def marked(line, chance):
    line = re.sub(r"\*", lambda _: marker(chance), line)
    return re.sub(r"=(\d)", lambda match: markers(line)[int(match[1])], line)


def edited(texts, chance):
    texts = list(texts)
    for edit in chance.sample(["replace", "drop", "split", "unique", "sort", "append"], chance.randint(1, 3)):
        at = chance.randrange(len(texts)) if texts else None
        new = f"{WEB}/{marker(chance)}" if texts and "//" in texts[at] else marker(chance)
        if edit == "replace" and texts:
            texts[at] = new + ".jpg" * texts[at].endswith(".jpg")
        elif edit == "drop" and texts:
            del texts[at]
        elif edit == "split":
            texts = [piece for text in texts for piece in text.split("; ")]
        elif edit == "unique":
            texts = list(dict.fromkeys(texts))
        elif edit == "sort":
            texts.sort()
        elif edit == "append":
            texts.append(new)
    return texts


def words(texts):
    return {*markers(" ".join(texts))}


@pytest.mark.parametrize("format", FORMATS)
def test_what_goes_out_is_nowhere_and_what_goes_in_is_published_alone(described, format):
    template, wrap = FORMATS[format]
    for seed in range(300):
        chance = random.Random(seed)
        lines = [marked(line, chance) for line in template]
        record = described(wrap(lines))
        before = dict(record.fields)
        names = chance.sample([name for name in before if words(before[name])], chance.choice([1, 1, 2, 4]))
        record.fields |= {name: edited(before[name], chance) for name in names}
        case = seed, {name: (before[name], record.fields[name]) for name in names}

        fresh = {name: [one for one in record.fields[name] if one not in before[name]] for name in names}
        put_in = {word for name in names for word in words(fresh[name])}
        taken = {word for name in names for word in words(before[name]) - words(record.fields[name])}
        old = words(lines)
        try:
            stored = followed(record)
        except RecordError:  # only these hold roles or labelled addresses
            assert {"700e", "roleterm", "856u", "url", "thumbnail"}.intersection(names), case
            continue
        mods = to_mods(stored)
        common = encode_common(CommonMapper("s", None, {}, {})(stored)[0])
        outputs = [{*markers(output.decode())} for output in (mods, to_dublin_core(mods), common)]

        for output in [*outputs, {*markers(b"".join(encode(stored)).decode())}]:
            assert not (taken - put_in) & output, case
        for name in names:
            for output in outputs if name in EVERYWHERE else outputs[:1]:
                assert words(fresh[name]) - old <= output, case
        touched = {word for name in names for word in words({*before[name]} - {*record.fields[name]})}
        for line in lines:
            assert touched & words([line]) or words([line]) <= outputs[0], case
        heads = {word for name in HEADS.intersection(names) for word in words(fresh[name])} - old
        for element in etree.fromstring(mods).xpath("*[local-name() != 'extension'] | //*[@ind1]"):
            together = {*markers(etree.tostring(element, encoding="unicode"))}
            together -= words(element.xpath(".//*[local-name() = 'roleTerm' or @code = 'e']/text()"))
            assert not together & heads or (len(together & heads) == 1 and not together & old), case


HEADINGS = {
    "marc": ("650 #0 $a {} $z {} $x {}", ["650a", "650z", "650x"]),
    "mods": (
        "<subject><topic>{}</topic><geographic>{}</geographic><temporal>{}</temporal></subject>",
        ["subject", "subject_geographic", "subject_temporal"],
    ),
}


@pytest.mark.parametrize("format", HEADINGS)
def test_tidying_loses_no_term(described, format):
    """Few terms in several spellings, so that a tidied one often equals another."""
    line, names = HEADINGS[format]
    for seed in range(300):
        chance = random.Random(seed)
        terms = [[marker(chance), marker(chance)] for _ in names]
        spellings = [str, "{}.".format, str.upper, "{}s".format]
        headings = [[chance.choice(spellings)(chance.choice(some)) for some in terms] for _ in range(4)]
        record = described(FORMATS[format][1]([line.format(*heading) for heading in headings]))
        table = {f"{term}s": term for some in terms for term in some}
        pairs = note_look_ups()
        for name in chance.sample(names, chance.randint(1, 3)):
            tidy = chance.choice(["strip", "case", "look up"])
            texts = record.fields[name]
            if tidy == "look up":
                texts = look_up(texts, table)
            else:
                texts = [text.rstrip(".") if tidy == "strip" else text.capitalize() for text in texts]
                texts = chance.choice([list, sorted, lambda texts: [*dict.fromkeys(texts)]])(texts)
            record.fields[name] = texts
        subjects = etree.fromstring(to_mods(followed(record, pairs))).iterfind("{*}subject")
        found = {tuple(term.text[:7].lower() for term in subject) for subject in subjects}
        assert found == {tuple(term[:7].lower() for term in heading) for heading in headings}, seed
