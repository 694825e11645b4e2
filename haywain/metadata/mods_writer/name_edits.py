"""Changing a name in MODS or DataCite, where parts and identifiers stand beside it."""

from haywain.metadata.mods import M, agent_kinds, display_name, name_parts
from haywain.metadata.values import Value
from haywain.record import Fields
from haywain.xml import Element, local_name

NAMES = ("creator", "contributor")


def is_name(value: Value) -> bool:
    return value.whole is not None and local_name(value.whole) in ("name", "creator", "contributor")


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
        for key in set(agent.keys()) - {"type", "usage", "contributorType"}:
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
