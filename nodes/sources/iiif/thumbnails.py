"""A small image of a manifest, by the Image API of version 1, 2 or 3 (https://iiif.io/api/image/)."""

import re
from typing import Any

from haywain.metadata.addresses import is_other_than_image, is_shown_image
from nodes.sources.iiif.shapes import Json, as_list, first_of, id_of, type_of

WIDTH = 200  # pixels

# What a service's type, context or profile says. Its id says nothing, for it may hold any words.
_VERSIONS = {
    3: r"ImageService3|iiif\.io/api/image/3",
    2: r"ImageService2|iiif\.io/api/image/2",
    1: r"ImageService1|iiif\.io/api/image/1|stanford\.edu/iiif/image-api",
}
_CAN_SCALE = re.compile(r"level[12]|sizeByW\b").search
_NOT_IMAGES = ("video", "sound", "movingimage", "audio", "text", "model", "dataset")


def stated_thumbnail(holder: Json) -> str:
    """The `thumbnail` of a manifest, a canvas or an entry in a collection."""
    return next(iter(stated_thumbnails(holder)), "")


def stated_thumbnails(holder: Json) -> list[str]:
    return list(filter(None, map(_address, as_list(holder.get("thumbnail")))))


def first_image(manifest: Json) -> str:
    """The first canvas's thumbnail, or a small copy of its image, or the image."""
    canvas = first_of(first_of(manifest.get("sequences")).get("canvases") or manifest.get("items"))
    if type_of(canvas) == "sequence":  # in drafts of version 3
        canvas = first_of(canvas.get("items"))
    painting = first_of(canvas.get("images") or first_of(canvas.get("items")).get("items"))
    image = first_of(painting.get("resource") or painting.get("body"))
    image = first_of(image.get("default") or image.get("items") or image.get("source")) or image
    media = first_of(first_of(manifest.get("mediaSequences")).get("elements"))
    if thumbnail := next(filter(None, map(stated_thumbnail, (media, canvas, image))), ""):
        return thumbnail
    whole = id_of(image) if is_shown_image(id_of(image), str(image.get("format"))) else ""
    return "" if type_of(image) in _NOT_IMAGES else _from_service(image) or whole


def _address(thumbnail: Any) -> str:
    """Some give only the service, or its address as the image's."""
    link, image = id_of(thumbnail), first_of(thumbnail)
    if type_of(image) in _NOT_IMAGES or str(image.get("format")).startswith(("video/", "audio/")):
        return ""
    if link.endswith("/info.json"):  # no image, and it may not say which sizes there are
        return _from_service(image) or _from_service({"service": image})
    if is_other_than_image(link) and not is_shown_image(link, str(image.get("format"))):
        return _from_service(image)
    if link and all(_base(link) != _base(id_of(service)) for service in as_list(image.get("service"))):
        return link
    return _from_service(image) or link


def _from_service(image: Json) -> str:
    for service in as_list(image.get("service")):
        if not isinstance(service, dict) or not id_of(service):
            continue
        version = _version(service)
        if size := _size(service, image, version):
            return f"{_base(id_of(service))}/full/{size}/0/{'native' if version == 1 else 'default'}.jpg"
    return ""


def _version(service: Json) -> int:
    """One that does not say is taken for version 2, whose addresses version 3 also serves."""
    for key in ("type", "@type", "@context", "profile"):
        for version, pattern in _VERSIONS.items():
            if re.search(pattern, str(service.get(key))):
                return version
    return 2


def _size(service: Json, image: Json, version: int) -> str:
    """Empty where the service offers no small copy."""
    if _CAN_SCALE(str([service.get("profile"), service.get("extraFeatures")])):
        width = service.get("width") or image.get("width")
        is_small = version == 3 and isinstance(width, int) and 0 < width < WIDTH  # it would refuse to enlarge
        return "max" if is_small else f"{WIDTH},"
    # At level 0 there are only the sizes that were made beforehand, each under its canonical address.
    listed = [
        (size.get("width"), size.get("height")) for size in map(first_of, as_list(service.get("sizes")))
    ]
    sizes = sorted((w, h) for w, h in listed if isinstance(w, int) and isinstance(h, int))
    if not sizes:
        return ""
    width, height = next((size for size in sizes if size[0] >= WIDTH), sizes[-1])
    return f"{width},{height}" if version == 3 else f"{width},"


def _base(service: str) -> str:
    return service.removesuffix("/info.json").rstrip("/")
