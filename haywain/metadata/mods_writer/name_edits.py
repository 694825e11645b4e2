"""Changing a name in MODS or DataCite, where parts and identifiers stand beside it."""

import re

from haywain.metadata.mods import M, agent_kinds, display_name, name_parts
from haywain.metadata.values import Value
from haywain.record import Fields
from haywain.xml import Element, local_name

NAMES = ("creator", "contributor")
_PARTS = ("namePart", "familyName", "givenName")
_WHOLE_FORMS = ("displayForm", "creatorName", "contributorName")


def is_name(value: Value) -> bool:
    return value.whole is not None and local_name(value.whole) in ("name", "creator", "contributor")


def is_head(part: Element) -> bool:
    """Whether it is the family name, or else the first part that is a name by itself."""
    if part.tag != f"{M}namePart":
        return local_name(part) == "familyName"
    kind = part.get("type")
    earlier = (one.get("type") for one in part.itersiblings(part.tag, preceding=True))
    return kind == "family" or (kind is None and None not in earlier)


def follow_part(part: Value, text: str) -> None:
    """The forms that give the name as a whole lose the part's old text too."""
    agent = part.element.getparent()
    if agent is None or local_name(part.element) not in _PARTS:
        return
    old = re.compile(rf"(?<!\w){re.escape(part.text)}(?!\w)")
    for form in agent.findall("*"):
        is_whole = local_name(form) in _WHOLE_FORMS or (
            form.tag == f"{M}namePart" and part.element.get("type") and not form.get("type")
        )
        if is_whole and old.search(form.text or ""):
            form.text = old.sub(lambda _: text, form.text or "").strip(" ,")
        elif form.tag == f"{M}displayForm":
            agent.remove(form)


def remove_identity(part: Element) -> None:
    if local_name(part) in _PARTS and (agent := part.getparent()) is not None:
        agent.attrib.pop("valueURI", None)
        for identifier in agent.findall("{*}nameIdentifier"):
            agent.remove(identifier)


def kinds_of_new_parts(
    kinds: dict[Element, str], values: dict[str, list[Value]], fields: Fields
) -> dict[str, str]:
    """Where to publish a new part that belongs to no name: as a name of the kind that its field has lost."""
    found = {}
    for name in values.keys() & {"namepart", "familyname"}:
        gone = [value.element for value in values[name] if value.text not in fields.get(name, ())]
        if all(map(is_head, gone)):  # or it may be a date
            agents = [agent for part in gone if (agent := part.getparent()) is not None]
            lost = {kinds.get(agent, local_name(agent)) for agent in agents}
            found[name] = "creator" if lost == {"creator"} else "contributor"
    return found


def set_name(value: Value, text: str, *, is_same_agent: bool) -> None:
    """No part of the old name stays. Another agent keeps only the type and the role."""
    agent = value.whole
    assert agent is not None
    if is_mods := agent.tag == f"{M}name":
        parts = name_parts(agent)
    else:
        parts = [*agent.iterfind("{*}familyName"), *agent.iterfind("{*}givenName")]
        value.element.text = text
    stale = agent.findall(f"{M}displayForm")
    pieces = text.split(", ")
    if is_mods and len(parts) == 1 and not parts[0].get("type"):
        parts[0].text = text
    elif is_same_agent and len(parts) == len(pieces) > 1 and all(map(_fits, parts, pieces)):
        for part, piece in zip(parts, pieces, strict=True):
            part.text = piece
    else:
        stale += parts
        if is_mods:
            agent.insert(0, whole_name := agent.makeelement(f"{M}namePart"))
            whole_name.text = text
    if not is_same_agent:
        kept = (value.element.tag, f"{M}namePart", f"{M}role")
        stale += [child for child in agent if child.tag not in kept]
        for key in set(agent.keys()) - {"type", "usage", "displayLabel", "contributorType"}:
            del agent.attrib[key]
    for child in set(stale):
        agent.remove(child)


def _fits(part: Element, piece: str) -> bool:
    return (part.get("type") == "date") == any(map(str.isdigit, piece))


def settle_names(mods: Element, kinds: dict[Element, str], fields: Fields) -> None:
    """Names take the order of their fields, and stay of the `kinds` that they had beside other names."""
    now = agent_kinds(mods)
    if any(kinds.get(name, kind) != kind and _has_no_role(name) for name, kind in now.items()):
        for name in filter(_has_no_role, now):
            name.append(role := name.makeelement(f"{M}role"))
            role.append(term := name.makeelement(f"{M}roleTerm", type="text", authority="marcrelator"))
            term.text = now[name] = kinds.get(name, now[name])
    for kind in NAMES:
        ranks = {text: n for n, text in reversed([*enumerate(fields.get(kind, ()))])}
        names = {name: ranks.get(display_name(name), -1) for name in now if now[name] == kind}
        if -1 not in names.values() and (ordered := sorted(names, key=names.__getitem__)) != [*names]:
            places = dict(zip(names, ordered, strict=True))
            mods[:] = [places.get(child, child) for child in mods]


def _has_no_role(name: Element) -> bool:
    return not any(term.text or term.keys() for term in name.iter(f"{M}roleTerm"))
