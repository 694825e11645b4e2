"""The text within markup, written so that what the markup kept apart stays apart.

Without their tags, 10<sup>5</sup> would read as 105 and a half as 12. Sources: MathML 3 (chapter 3), and
the elements for raised and lowered text in HTML, JATS, TEI, EAD and DocBook.
"""

import re

from haywain.xml import Element

_LINE_BREAKS = {"br", "lb", "break", "p", "div", "li", "item", "tr", "row", "td", "th", "cell"}
_RUBY_TEXT = ("rt", "rtc", "rp")  # how the text beside it is pronounced
_AS_IN_SOURCE = ("sic", "orig", "abbr", "am")
_FORMULAS = ("math", "textual-form", "tex-math")  # best first
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.DOTALL).search

_RAISED, _LOWERED = "^", "_"
SCRIPT_SIGNS = {
    **dict.fromkeys(("sup", "super", "superscript"), _RAISED),
    **dict.fromkeys(("sub", "inf", "subscript"), _LOWERED),
}
_STYLED = re.compile(r"(?:^|[\s:#])(su(?:p|per|b)(?:script)?)(?:$|[\s;])", re.IGNORECASE).search
_PLAIN = "0123456789+-−–‐‑=()"
_SMALL = {
    _RAISED: str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁻⁻⁼⁽⁾"),
    _LOWERED: str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₋₋₌₍₎"),
}
# Raised letters that end an ordinal or an abbreviation, as in 19th, XIXe, Mme and 8vo, belong to their word.
_ENDING = re.compile(
    r"(?:st|nd|rd|th|es?|[eè]re?s?|res?|i?[eè]?mes?|lles?|s?te|de|[oa]s|[tvm]o|rs?)\.?"
).fullmatch
_RAISED_SIGNS = {"a": "ª", "o": "º", "TM": "™"}

_GAP = "\0"  # in a formula, becomes a space where a letter or digit is on both sides
_NEEDED_GAP = re.compile(r"(?<=[^\W_])\0+(?=[^\W_])")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), _GAP)
_ONE_TERM = re.compile(r"[\d.]+|\w|\([^()]*\)").fullmatch
_SCRIPTS = {"msub": "_", "msup": "^", "msubsup": "_^", "munder": "_", "mover": "^", "munderover": "_^"}


def inner_text(element: Element) -> str:
    """Like itertext, with a line for each block, and with each formula and each choice of words once."""
    name = _name(element)
    if name == "math" and element.find("*") is not None:
        return _NEEDED_GAP.sub(" ", _formula(element)).replace(_GAP, "")
    if name == "tex-math" and (body := _TEX_BODY(element.text or "")):
        return body[1].strip().strip("$")
    if name in ("choice", "alternatives"):
        forms = {_name(form): form for form in reversed(element.findall("*"))}
        if best := next(filter(forms.__contains__, _FORMULAS), None):
            return inner_text(forms[best])
        if name == "choice" and any(form in forms for form in _AS_IN_SOURCE):
            # TEI gives one word in two forms, of which the editor's is the one to read.
            return inner_text(min(element.iterfind("*"), key=lambda form: _name(form) in _AS_IN_SOURCE))
    parts = [element.text or ""]
    for child in element:
        if isinstance(child.tag, str):
            parts.append(_in_sentence(child))
        parts.append(child.tail or "")
    return "".join(parts)


def is_notation(element: Element) -> bool:
    """Whether it is part of a sentence even where no text stands beside it."""
    if not isinstance(tag := element.tag, str):
        return False
    return tag.endswith(("}math", "}inline-formula")) or (
        tag.endswith("ruby") and element.find("{*}rt") is not None
    )


def _name(element: Element) -> str:
    """In HTML, a prefix such as mml: is part of the tag."""
    return str(element.tag).rpartition("}")[2].rpartition(":")[2]


def _in_sentence(element: Element) -> str:
    if (name := _name(element)) in _RUBY_TEXT:
        return ""
    after = element.getnext() if name == "del" and not element.tail else None
    if after is not None and _name(after) in ("ins", "add"):  # it would run into what replaces it
        return ""
    text = inner_text(element)
    if name in _LINE_BREAKS and element.get("break") != "no":
        return f"\n{text}\n" if text else "\n"
    styles = (element.get(key, "") for key in ("rend", "rendition", "render", "style"))
    styled = _STYLED(" ".join(styles)) if element.keys() else None
    return in_script(styled[1] if styled else name, text)


def in_script(style: str, text: str) -> str:
    """As it is written without markup, if the style is one such as "sup" or "subscript"."""
    sign = SCRIPT_SIGNS.get(style.lower())
    if not sign or not (bare := text.strip()) or (sign == _RAISED and _ENDING(bare)):
        return text
    return text.replace(bare, (sign == _RAISED and _RAISED_SIGNS.get(bare)) or _script(sign, bare))


def _script(sign: str, text: str) -> str:
    """In Unicode's small digits where those suffice, and otherwise as in 10^(4.5) or T_c."""
    text = text.strip(_GAP)
    if not text.strip(_PLAIN):
        return text.translate(_SMALL[sign])
    is_apart = not any(each.isalpha() or each.isdecimal() for each in text) or text[0] + text[-1] == "[]"
    return text if is_apart else sign + (text if len(text) == 1 else f"({text})")


def _formula(element: Element) -> str:
    name, children = _name(element), element.findall("*")
    if name in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not children:
        return _token(name, "".join(element.itertext()))
    parts = [_formula(child) for child in children]
    match name, parts:
        case "mfrac", [above, below]:
            is_binomial = re.fullmatch(r"0[.0]*[a-z]*", element.get("linethickness", ""))
            return f"{above} {below}" if is_binomial else f"{_GAP}{_term(above)}/{_term(below)}{_GAP}"
        case "msqrt", _:
            return f"√{_term(''.join(parts))}{_GAP}"
        case "mroot", [base, index]:
            return f"{_GAP}{_script(_RAISED, index)}√{_term(base)}{_GAP}"
        case _, [base, *scripts] if len(scripts) == len(_SCRIPTS.get(name, "")) > 0:
            return _base(base) + "".join(map(_script, _SCRIPTS[name], scripts))
        case "mmultiscripts", [base, *_]:
            at = [*map(_name, children), "mprescripts"].index("mprescripts")
            before, after = (
                "".join(map(_script, "_^" * len(side), side)) for side in (parts[at + 1 :], parts[1:at])
            )
            return _GAP + before + _base(base) + after
        case "mfenced", _:
            separator = element.get("separators", ",").strip()[:1] or _GAP
            return element.get("open", "(") + separator.join(parts) + element.get("close", ")")
        case "mtable", _:
            return _GAP + "; ".join(parts) + _GAP
        case "mtr" | "mlabeledtr", _:
            return ", ".join(parts)
    tails = ((child.tail or "").strip() for child in children)
    return (element.text or "").strip() + "".join(
        part + tail for part, tail in zip(parts, tails, strict=True)
    )


def _token(name: str, text: str) -> str:
    """A number never continues what stands before it, and a word such as sin stands alone."""
    if name in ("mtext", "mspace"):
        return _GAP + text + _GAP if text else " "
    text = text.strip().translate(_INVISIBLE_OPERATORS)
    if text[:1].isdigit():
        return _GAP + text
    return _GAP + text + _GAP if len(text) > 1 else text


def _term(text: str) -> str:
    text = text.strip(_GAP)
    return text if _ONE_TERM(text) else f"({text})"


def _base(text: str) -> str:
    """In brackets where a script would seem to belong only to its last term."""
    bare = text.strip(_GAP)
    is_compound = len(bare) > 1 and re.search("[-+−/×·√^]", bare) and bare[-1] not in "]}|⟩"
    return _term(bare) if is_compound else text.rstrip(_GAP)
