"""Validates a pushed body and saves it as a file. Nothing is repaired, since the sender can correct it."""

import mimetypes
import re
import shutil
import threading
from pathlib import Path

import orjson
from falcon.typing import ReadableIO
from lxml import etree
from w3lib.encoding import read_bom

from haywain import xml
from haywain.app.push.refusal import Refusal
from haywain.batch import syntax_of
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.decoding import ASCII_LABELS, declared_charset, decode, encoding_of
from haywain.errors import ConfigError, Unreadable

_ENCODING = r"""(<\?xml\s[^>]{0,100}?encoding\s*=\s*["'])([\w.-]+)"""
_DECLARATION = re.compile(r"(\s*)(<\?xml\s[^>]*>)")


class BodyValidator:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        assert source.push
        self._charsets = source.push.charset
        self._encodings = {encoding_of(name) for name in self._charsets if name.lower() not in ASCII_LABELS}
        if "utf-16-le" in self._encodings:  # what the label UTF-16 resolves to; it allows either byte order
            self._encodings.add("utf-16-be")
        where = workspace.where(source.name, "push")
        self._validators = {
            kind: _load(kind, workspace.path(name), f"{where}, key '{kind.lower()}'")
            for kind, name in {"DTD": source.push.dtd, "XSD": source.push.xsd}.items()
            if name
        }
        self._lock = threading.Lock()  # a validator has one error log, and a large tree is costly

    def save(self, body: ReadableIO, media_type: str, charset: str | None, folder: Path) -> Path:
        """XML, JSON and other text are converted to UTF-8. Raises Refusal."""
        syntax = syntax_of(media_type)
        path = folder / f"body{f'.{syntax}' if syntax else mimetypes.guess_extension(media_type) or ''}"
        with path.open("wb") as file:
            if syntax:
                with self._lock:
                    text = self._decode(body.read(), charset)
                    file.write(self._checked_xml(text) if syntax == "xml" else _checked_json(text))
            elif media_type.startswith("text/"):
                with self._lock:
                    file.write(self._decode(body.read(), charset).encode())
            else:
                shutil.copyfileobj(body, file)
        return path

    def _decode(self, data: bytes, charset: str | None) -> str:
        labels = list(filter(None, (charset, declared_charset(data), read_bom(data)[0])))
        wanted = f"send it in {' or '.join(self._charsets)}"
        for label in labels or self._charsets[:1]:
            if not (
                data.isascii() if label.lower() in ASCII_LABELS else encoding_of(label) in self._encodings
            ):
                raise Refusal(400, f"The body is said to be in the charset {label}; {wanted}.")
        name = (labels or self._charsets)[0]
        try:
            return decode(data, charset, default=name, errors="strict")
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            message = f"The body is not in the charset {name} (line {line}); {wanted}."
            raise Refusal(400, message, line=line) from None

    def _checked_xml(self, text: str) -> bytes:
        if found := _DECLARATION.match(text):  # blank lines go after it, so that line numbers hold
            text = re.sub(_ENCODING, r"\1UTF-8", found[2]) + found[1] + text[found.end() :]
        try:
            root = xml.parse(data := text.encode())
        except Unreadable as error:
            line = getattr(error.__context__, "lineno", None)
            raise Refusal(400, f"The body {error}.", **{"line": line} if line else {}) from None
        for entity in root.iter(etree.Entity):  # well-formed only under a DTD that we never load
            message = (
                f"The body uses the entity {entity.text} (line {entity.sourceline}); write its text out."
            )
            raise Refusal(400, message, line=entity.sourceline)
        for kind, validator in self._validators.items():
            try:
                validator.assertValid(root)
            except etree.LxmlError:
                fault = validator.error_log[0]
                message = f"The body does not fit the source's {kind}, line {fault.line}: {fault.message}"
                raise Refusal(400, message, line=fault.line) from None
        return data


def _checked_json(text: str) -> bytes:
    try:
        orjson.loads(data := text.encode())
    except orjson.JSONDecodeError as error:
        message = f"The body is not valid JSON: {error.msg}, line {error.lineno}, column {error.colno}."
        raise Refusal(400, message, line=error.lineno) from None
    return data


def _load(kind: str, path: Path, where: str) -> etree.DTD | etree.XMLSchema:
    if not path.is_file():
        raise ConfigError(f"{where}: {path} does not exist; correct the path.")
    try:
        return etree.DTD(str(path)) if kind == "DTD" else etree.XMLSchema(file=str(path))
    except (etree.LxmlError, OSError) as error:
        raise ConfigError(
            f"{where}: {path} cannot be used ({error}). Correct it; all that it imports must be local files."
        ) from None
