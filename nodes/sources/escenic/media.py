"""Whether a picture or video is whole, as far as its container tells. Nothing is decoded."""

import re
import struct
import zlib
from collections.abc import Callable
from mmap import mmap


def damage(data: mmap, media_type: str | None) -> str | None:
    """What is wrong with a file that is not empty, completing "the file ..."."""
    start = data[:200]
    for signature, name, is_whole in _FORMATS:
        if re.match(signature, start, re.DOTALL):
            return None if is_whole(data) else f"is a {name} file that is cut off or corrupt"
    if media_type in _RECOGNISED:
        return "does not hold what its name says, but something else"
    if _PAGE(start) and media_type not in ("text/html", "application/xhtml+xml"):
        return "holds a web page"
    return None


def _jpeg(data: mmap) -> bool:
    """Steps over the headers, since a thumbnail in one of them has an end marker of its own."""
    at = 2
    while len(head := data[at : at + 4]) == 4 and head[0] == 0xFF and head[1] not in (0xD9, 0xDA, 0xFF):
        at += 2 + int.from_bytes(head[2:])
    return data[-2:] == b"\xff\xd9" or data.find(b"\xff\xd9", min(at, len(data))) > 0


def _png(data: mmap) -> bool:
    at = 8
    while at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        end = at + 8 + length
        if data[end : end + 4] != zlib.crc32(data[at + 4 : end]).to_bytes(4):
            return False
        if kind == b"IEND":
            return True
        at = end + 4
    return False


def _boxes(data: mmap) -> bool:
    """MP4 and its kin. Media data cannot be played without the index, which is often written last."""
    at, kinds = 0, set()
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        size = int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size or len(data) - at
        if at + size > len(data) and kind in (b"ftyp", b"mdat", b"moov", b"moof", b"meta"):
            return False
        kinds.add(kind)
        at += max(size, 8)
    return b"mdat" not in kinds or bool(kinds & {b"moov", b"meta"})


def _flv(data: mmap) -> bool:
    """Each tag is followed by its size."""
    size = int.from_bytes(data[-4:])
    return size + 4 < len(data) and (not size or int.from_bytes(data[-size - 3 : -size]) == size - 11)


def _tiff(data: mmap) -> bool:
    return int.from_bytes(data[4:8], "little" if data[:2] == b"II" else "big") < len(data)


_FORMATS: list[tuple[bytes, str, Callable[[mmap], bool]]] = [
    (rb"\xff\xd8\xff", "JPEG", _jpeg),
    (rb"\x89PNG\r\n\x1a\n", "PNG", _png),
    (rb"GIF8[79]a", "GIF", lambda data: data[-64:].rstrip(b"\0\r\n").endswith(b";")),
    (rb"RIFF", "WebP, AVI or WAV", lambda data: int.from_bytes(data[4:8], "little") + 8 <= len(data)),
    (rb"BM....\0\0\0\0", "BMP", lambda data: int.from_bytes(data[2:6], "little") <= len(data)),
    (rb"II[*+]\0|MM\0[*+]", "TIFF", _tiff),
    (rb"\0...(?:ftyp|moov|mdat|wide|free)", "MP4 or QuickTime", _boxes),
    (rb"FLV\x01", "Flash video", _flv),
    (rb"\x1a\x45\xdf\xa3", "WebM", lambda data: len(data) > 4),
    (rb"%PDF-", "PDF", lambda data: b"%%EOF" in data[-2048:]),
]
_RECOGNISED = {
    *(f"image/{kind}" for kind in ("jpeg", "png", "gif", "webp", "bmp", "tiff")),
    *(f"video/{kind}" for kind in ("mp4", "quicktime", "webm", "x-flv", "x-msvideo")),
}
_PAGE = re.compile(rb"\s*<(?:!doctype\s+html|html)\b", re.IGNORECASE).match
