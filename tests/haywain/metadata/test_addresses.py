import pytest

from haywain.metadata.addresses import Kind, best_url, classified, is_page, kind_of

SITE = "https://example.org"
ADDRESSES = {
    Kind.PAGE: [
        *("/item/17", "/17.html", "/handle/1/2", "/view?file=a.pdf", "/manifesto", "/tom-thumb"),
        *("/ships/manifests/17", "/viewer#manifest.json", "/thumbs/17", "/manifest/17"),
    ],
    Kind.FILE: [
        *("/a.PDF", "/a.pdf?sequence=1", "/a.pdf#page=2", "/1/counts.xlsx", "/bitstream/1/2/3/readme"),
        *("/cgi/viewcontent.cgi?article=1", "/index.php/j/article/download/1/2", "/thumbscrew.jpg", "/a.mp3"),
    ],
    Kind.MANIFEST: ["/7/manifest.json", "/iiif/7/manifest", "/iiif/manifest/7.json", "/iiif/2/manifests/7"],
    Kind.THUMBNAIL: [
        *("/1/thumbnail.jpg", "/utils/getthumbnail/collection/a/id/1", "/thumbs/1.png", "/1_thumb.jpg"),
        *("/object/a:1/datastream/TN/view", "/bitstream/1/2/3/paper.pdf.jpg"),
    ],
    Kind.RELATED: ["/catdir/toc/17.html"],
}


@pytest.mark.parametrize(("kind", "path"), [(kind, path) for kind in ADDRESSES for path in ADDRESSES[kind]])
def test_an_address_shows_its_kind(kind, path):
    assert kind_of(SITE + path) is kind
    assert is_page(SITE + path) == (kind is Kind.PAGE)


def test_a_host_is_no_file_and_a_doi_is_a_doi_whatever_its_end():
    assert kind_of("https://example.ps") is Kind.PAGE
    assert kind_of("http://dx.doi.org/10.1000/a.pdf") is Kind.DOI


@pytest.mark.parametrize(
    ("label", "media_type", "kind"),
    [
        ("Table of contents only", "", Kind.RELATED),
        ("Inhaltsverzeichnis", "application/pdf", Kind.RELATED),
        ("Cover image", "image/jpeg", Kind.THUMBNAIL),
        ("IIIF Manifest", "", Kind.MANIFEST),
        ("", 'application/ld+json;profile="http://iiif.io/api/presentation/3/context.json"', Kind.MANIFEST),
        ("Full text", "application/pdf", Kind.FILE),
        ("Full text", "text/html", Kind.PAGE),
        ("Harvard Law Review online", "", Kind.PAGE),
    ],
)
def test_what_the_source_says_of_an_address_counts(label, media_type, kind):
    assert kind_of(f"{SITE}/17", label, media_type) is kind


def test_the_best_address_is_a_page_then_a_doi_then_a_file_then_a_manifest():
    texts = [
        "b17",
        f"{SITE}/thumbnail.jpg",
        f"{SITE}/manifest",
        f"{SITE}/a.pdf",
        "doi:10.1000/1",
        f"{SITE}/1",
    ]
    best = [best_url(classified(texts[:count])) for count in range(2, 7)]
    assert best == [None, texts[2], texts[3], "https://doi.org/10.1000/1", texts[5]]
