"""Every answer of the service, over a real socket."""

import json
import socket
from itertools import count

import pytest

from tests.support.oai import id_of
from tests.support.push import LOCAL, eventually, page, record, tombstone
from tests.support.workspace import Workspace

TOKEN = "sesame-0123"
NUMBERS = count()

XSD = """<schema xmlns="http://www.w3.org/2001/XMLSchema" xmlns:o="http://www.openarchives.org/OAI/2.0/"
  targetNamespace="http://www.openarchives.org/OAI/2.0/" elementFormDefault="qualified">
  <include schemaLocation="parts.xsd"/>
  <element name="OAI-PMH"><complexType><all><element ref="o:ListRecords"/></all></complexType></element>
</schema>"""
XSD_PARTS = """<schema xmlns="http://www.w3.org/2001/XMLSchema" elementFormDefault="qualified">
  <element name="ListRecords"><complexType><sequence>
    <element name="record" maxOccurs="2"/>
  </sequence></complexType></element>
</schema>"""
DTD = """<!ENTITY % parts SYSTEM "parts.dtd"> %parts;
<!ELEMENT OAI-PMH (ListRecords)> <!ATTLIST OAI-PMH xmlns CDATA #REQUIRED> <!ELEMENT ListRecords (record+)>"""
DTD_PARTS = """<!ELEMENT record (header, metadata)> <!ELEMENT header (identifier, datestamp)>
<!ELEMENT identifier (#PCDATA)> <!ELEMENT datestamp (#PCDATA)> <!ELEMENT metadata (oai_dc:dc)>
<!ELEMENT oai_dc:dc (dc:title)> <!ATTLIST oai_dc:dc xmlns:oai_dc CDATA #IMPLIED xmlns:dc CDATA #IMPLIED>
<!ELEMENT dc:title (#PCDATA)>"""
TRANSFORMS = """from haywain import transform

@transform("picky")
def pick(record):
    if record.title == "Breaks":
        raise KeyError("a private matter")
    return None if record.title == "Unwanted" else record
"""


@pytest.fixture(scope="module")
def service(start, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("answers"))
    files = {"s/page.xsd": XSD, "s/parts.xsd": XSD_PARTS, "s/page.dtd": DTD, "s/parts.dtd": DTD_PARTS}
    for name, content in (files | {"picky.py": TRANSFORMS}).items():
        workspace.write(name, content)
    rules = {
        "s": LOCAL,
        "Bücher 1": LOCAL,
        "picky": LOCAL,
        "shrinking": LOCAL,
        "broken": LOCAL,
        "nobody": {},
        "partners": {"allow": ["partners", "2001:db8::/32"]},
        "inline": {"allow": {"office": ["127.0.0.4/31"], "home": "127.0.0.6"}},
        "named": LOCAL | {"host": "Push.example.org"},
        "locked": LOCAL | {"token_env": "PUSH_TOKEN"},
        "headed": LOCAL | {"headers": {"X-Edition": "morning", "X-Batch": "*"}},
        "latin": LOCAL | {"charset": ["latin1", "UTF-16"]},
        "xsd": LOCAL | {"xsd": "s/page.xsd"},
        "dtd": LOCAL | {"dtd": "s/page.dtd"},
        "small": LOCAL | {"max_mb": 0.001},
    }
    sources = {name: {"type": "oai", "push": push} for name, push in rules.items()}
    sources["picky"]["transforms"] = "picky.py"
    sources["harvested"] = {"type": "oai", "path": "saved"}
    shared = {"groups": {"partners": ["192.0.2.0/24", "127.0.0.2"]}, "proxies": ["127.0.0.8/31"]}
    return start(workspace.configure(sources, push=shared), env={"PUSH_TOKEN": TOKEN})


def fresh(title="A title"):
    return page(record(next(NUMBERS), title))


def outcomes(answer):
    return {name: number for name, number in answer.json["counts"].items() if number}


def exported_title(service, source, answer):
    (id,) = answer.json["ids"]
    file = service.workspace.output / source / "records.jsonl"
    eventually(lambda: file.exists() and id in service.workspace.titles(source))
    return service.workspace.titles(source)[id]


# 200 and 204


def test_a_push_adds_and_updates_and_again_changes_nothing(service):
    first = service.push("/s", page(record("a"), record("b")))
    assert (first.status, outcomes(first)) == (200, {"new": 2})
    assert (first.json["ids"], first.json["problems"]) == ([id_of("a"), id_of("b")], [])
    assert first.headers["Content-Type"] == "application/json"
    assert service.push("/s", page(record("a"), record("b")))[:2] == (204, None)
    second = service.push("/s", page(record("b", "Better"), record("c"), record("a")), method="PUT")
    assert (second.status, outcomes(second)) == (200, {"new": 1, "changed": 1, "unchanged": 1})
    assert exported_title(service, "s", service.push("/s", page(record("d", "Last")))) == "Last"
    assert [service.workspace.titles()[id_of(name)] for name in "abc"] == ["A title", "Better", "A title"]


def test_only_a_stated_deletion_deletes_and_a_wholesale_one_is_refused(service):
    service.push("/shrinking", page(*map(record, range(20))))
    assert outcomes(service.push("/shrinking", page(tombstone(0)))) == {"deleted": 1}
    assert service.push("/shrinking", page(tombstone(0))).status == 204
    wholesale = service.push("/shrinking", page(*map(tombstone, range(20))))
    assert wholesale.status == 400 and "19 of 19" in wholesale.json["error"]
    assert service.push("/shrinking", page(*map(record, range(1, 20)))).status == 204


def test_the_answer_names_failed_and_excluded_records(service):
    answer = service.push("/picky", page(record(1), record(2, "Breaks"), record(3, "Unwanted")))
    assert (answer.status, outcomes(answer)) == (200, {"new": 1, "failed": 1, "excluded": 1})
    assert answer.json["ids"] == [id_of(1)]
    assert [(one["id"], one["state"], one["reason"]) for one in answer.json["problems"]] == [
        (id_of(2), "failed", "TRANSFORM_FAILED"),
        (id_of(3), "excluded", "EXCLUDED_BY_TRANSFORM"),
    ]
    assert "a private matter" not in str(answer.json) and "a private matter" in service.log
    assert service.push("/picky", page(record(1), record(2, "Breaks"))).json["problems"]
    assert service.push("/picky", page(record(1), record(3, "Unwanted"))).status == 204
    assert service.push("/picky", page(record(4, "Unwanted"))).status == 200
    file = service.workspace.output / "picky" / "problems.jsonl"
    eventually(lambda: file.exists() and service.workspace.problems("picky").keys() >= {id_of(2), id_of(3)})


def test_a_push_in_which_every_record_fails_is_no_success(service):
    answer = service.push("/picky", page(record(5, "Breaks")))
    assert (answer.status, [problem["id"] for problem in answer.json["problems"]]) == (400, [id_of(5)])


@pytest.mark.parametrize("path", ["/s/", "/S", "/s?from=cms", "/B%C3%BCcher%201"])
def test_spellings_of_a_path(service, path):
    assert service.push(path, fresh()).status == 200


@pytest.mark.parametrize("padding", [0, 300_000])
def test_a_chunked_body(service, padding):
    body = (fresh() + " " * padding).encode()
    assert service.push("/s", iter([body[:50], body[50:]])).status == 200


def test_healthz(service):
    assert service.push("/healthz", None, method="GET")[:2] == (200, {"status": "ok"})


# 400


@pytest.mark.parametrize("path", ["/", "/nothing", "/harvested", "/s/more", "/../s", "/healthz"])
def test_an_unknown_path(service, path):
    assert service.push(path, fresh())[:2] == (
        400,
        {"error": "No source takes pushes at this path; push to /SOURCE."},
    )


@pytest.mark.parametrize(
    ("source", "declared", "charset", "encoding", "accepted"),
    [
        ("s", None, None, "utf-8", True),
        ("s", "utf-8", '"UTF8"', "utf-8-sig", True),
        ("s", None, "ISO-8859-1", "utf-8", False),
        ("s", "ISO-8859-1", "utf-8", "utf-8", False),
        ("s", "US-ASCII", None, "utf-8", False),
        ("s", None, "utf-8", "cp1252", False),
        ("s", None, None, "utf-16", False),
        ("s", None, "hex", "utf-8", False),
        ("latin", None, None, "cp1252", True),
        ("latin", "ISO-8859-1", "iso-8859-1", "cp1252", True),
        ("latin", "UTF-16", "utf-16", "utf-16", True),
        ("latin", None, "utf-8", "utf-8", False),
    ],
)
def test_charsets(service, source, declared, charset, encoding, accepted):
    declaration = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    body = (declaration + fresh("Émile’s")).encode(encoding)
    answer = service.push(f"/{source}", body, type=f"text/xml; charset={charset}" if charset else "text/xml")
    if accepted:
        assert exported_title(service, source, answer) == "Émile’s"
    else:
        assert answer.status == 400 and "charset" in answer.json["error"]


@pytest.mark.parametrize(
    ("headers", "status", "error"),
    [
        ({"x-edition": "morning", "X-Batch": "17"}, 200, None),
        ({"X-Batch": "17"}, 400, "The header X-Edition is missing."),
        ({"X-Edition": "évening", "X-Batch": "17"}, 400, "The header X-Edition is wrong."),
        ({"X-Edition": "morning"}, 400, "The header X-Batch is missing."),
    ],
)
def test_required_headers(service, headers, status, error):
    answer = service.push("/headed", fresh(), headers)
    assert (answer.status, answer.json.get("error")) == (status, error)


@pytest.mark.parametrize(
    ("body", "line", "reason"),
    [
        ("", None, "empty"),
        (" \n", 2, "not well-formed"),
        (page(record(1), record(2, "AT&T")), 3, "not well-formed"),
        (page(record(1), record(2, "a\x0bb")), 3, "not well-formed"),
        ('\n\n<?xml version="1.0"?>\n' + page(record(1, "<b>")), 5, "mismatch"),
        (page(record(1), record(2))[:-9], 4, "not well-formed"),
        ("<a>" * 300 + "</a>" * 300, 1, "deeper than the limit"),
        ("<rss/>", None, "The body is not an OAI-PMH response"),
    ],
    ids=range(8),
)
def test_an_empty_or_malformed_body(service, body, line, reason):
    answer = service.push("/s", body)
    assert (answer.status, answer.json.get("line")) == (400, line)
    assert reason in answer.json["error"]


def test_a_refused_push_stores_nothing(service):
    nameless = record("x").replace(id_of("x"), "")
    answer = service.push("/s", page(record("kept out"), nameless))
    assert answer.status == 400 and "without an identifier" in answer.json["error"]
    assert outcomes(service.push("/s", page(record("kept out")))) == {"new": 1}


def test_validation(service):
    assert service.push("/xsd", fresh()).status == service.push("/dtd", fresh()).status == 200
    too_many = service.push("/xsd", page(record(1), record(2), record(3)))
    assert (too_many.status, too_many.json["line"]) == (400, 4) and "not expected" in too_many.json["error"]
    marked_up = service.push("/dtd", page(record(1), record(2, "<b/>")))
    assert (marked_up.status, marked_up.json["line"]) == (400, 3) and "DTD" in marked_up.json["error"]


@pytest.mark.parametrize("source", ["/s", "/dtd", "/xsd"])
def test_an_entity_that_only_the_senders_dtd_knows_is_refused(service, source):
    answer = service.push(source, '<!DOCTYPE OAI-PMH SYSTEM "own.dtd">' + page(record(1, "&more;")))
    assert (answer.status, answer.json["line"]) == (400, 2) and "&more;" in answer.json["error"]


@pytest.mark.parametrize("source", ["/s", "/dtd", "/xsd"])
def test_a_body_can_make_us_read_no_file_and_ask_no_host(service, serve, tmp_path, source):
    web = serve({"*": '<!ENTITY e "fetched">'})
    (private := tmp_path / "private.txt").write_text("not for senders")
    for address in private.as_uri(), web.url:
        answer = service.push(source, f'<!DOCTYPE OAI-PMH [<!ENTITY e SYSTEM "{address}">]>' + fresh("&e;"))
        assert answer.status == 400 and "not for senders" not in answer.json["error"]
    assert service.push(source, f'<!DOCTYPE OAI-PMH SYSTEM "{web.url}/a.dtd">' + fresh()).status == 200
    assert web.connections == 0
    (dtd := tmp_path / "own.dtd").write_text('<!ENTITY e "not for senders"> <!unreadable>')
    assert service.push(source, f'<!DOCTYPE OAI-PMH SYSTEM "{dtd}">' + fresh()).status == 200


# 415 and 501


@pytest.mark.parametrize(
    ("type", "headers", "status"),
    [
        ("Application/XML ; Charset=UTF-8", {"Accept": "application/json"}, 200),
        ("text/xml", {"Accept": "text/html, image/gif, *; q=.2, */*; q=.2"}, 200),
        ("text/xml", {"Accept": "application/xml"}, 200),
        (None, {}, 415),
        ("application/json", {}, 415),
        ("application/x-www-form-urlencoded", {}, 415),
        ("text/xml", {"Accept": "text/html"}, 415),
        ("text/xml", {"Accept": "application/json;q=0"}, 415),
        ("text/xml", {"Accept": "nonsense"}, 415),
        ("text/xml", {"Content-Encoding": "gzip"}, 415),
    ],
)
def test_formats(service, type, headers, status):
    assert service.push("/s", fresh(), headers, type=type).status == status


@pytest.mark.parametrize("method", ["GET", "HEAD", "DELETE", "PATCH", "OPTIONS", "BREW"])
def test_another_method(service, method):
    assert service.push("/s", None, method=method).status == 501


# 503


@pytest.mark.parametrize(
    ("source", "sender", "forwarded", "status"),
    [
        ("nobody", "127.0.0.1", None, 503),
        ("partners", "127.0.0.1", None, 503),
        ("partners", "127.0.0.2", None, 200),
        ("inline", "127.0.0.5", None, 200),
        ("inline", "127.0.0.6", None, 200),
        ("inline", "127.0.0.7", None, 503),
        ("partners", "127.0.0.1", "192.0.2.7", 503),
        ("partners", "127.0.0.2", "198.51.100.1", 503),
        ("partners", "127.0.0.8", None, 503),
        ("partners", "127.0.0.8", "192.0.2.7", 200),
        ("partners", "127.0.0.8", "192.0.2.7:5000, 127.0.0.9", 200),
        ("partners", "127.0.0.8", "[2001:DB8::7]:5000", 200),
        ("partners", "127.0.0.8", "::ffff:192.0.2.7", 200),
        ("partners", "127.0.0.8", "192.0.2.7, 198.51.100.1", 503),
        ("partners", "127.0.0.8", "192.0.2.7, unknown", 503),
    ],
)
def test_senders(service, source, sender, forwarded, status):
    ignored = {"Forwarded": "for=192.0.2.7", "X-Real-IP": "192.0.2.7"}
    headers = {"X-Forwarded-For": forwarded, **ignored} if forwarded else {}
    assert service.push(f"/{source}", fresh(), headers, sender=sender).status == status


@pytest.mark.parametrize(
    "header",
    [
        "Forwarded",
        "x-forwarded-for",
        "X-Forwarded-Host",
        "X-Forwarded-Proto",
        "X-Real-IP",
        "Via",
        "X-Client-IP",
        "True-Client-IP",
        "CF-Connecting-IP",
        "X-Cluster-Client-IP",
        "X-Original-Forwarded-For",
        "X-Envoy-External-Address",
    ],
)
def test_a_proxy_that_is_not_listed_is_refused_though_its_address_is_allowed(service, header):
    answer = service.push("/s", fresh(), {header: "127.0.0.1"})
    assert (answer.status, "`proxies`" in answer.json["error"]) == (503, True)


@pytest.mark.parametrize(
    ("path", "version", "host", "status"),
    [
        ("/s", "1.1", "localhost:8000", 200),
        ("/s", "1.1", "push.example.org", 503),
        ("/s", "1.0", "127.0.0.1:8000", 503),
        ("/locked", "1.0", "push.example.org", 200),
    ],
)
def test_a_local_proxy_that_adds_no_header_needs_a_token(service, path, version, host, status):
    body = fresh().encode()
    headers = f"Host: {host}\r\nAuthorization: Bearer {TOKEN}\r\nContent-Type: text/xml"
    with socket.create_connection((service.host, service.port), 30) as connection:
        head = f"POST {path} HTTP/{version}\r\n{headers}\r\nContent-Length: {len(body)}\r\n\r\n"
        connection.sendall(head.encode() + body)
        assert int(connection.recv(100).split()[1]) == status


def test_a_listed_proxy_must_name_the_sender(service):
    answer = service.push("/partners", fresh(), {"X-Real-IP": "192.0.2.7"}, sender="127.0.0.8")
    assert (answer.status, "X-Forwarded-For" in answer.json["error"]) == (503, True)


@pytest.mark.parametrize(
    ("sender", "headers", "status"),
    [
        ("127.0.0.1", {"Host": "PUSH.example.org:8443"}, 200),
        ("127.0.0.1", {}, 503),
        ("127.0.0.1", {"Host": "push.example.org.example.net"}, 503),
        ("127.0.0.1", {"X-Forwarded-Host": "push.example.org"}, 503),
        ("127.0.0.8", {"X-Forwarded-Host": "push.example.org", "X-Forwarded-For": "127.0.0.1"}, 200),
    ],
)
def test_hosts(service, sender, headers, status):
    assert service.push("/named", fresh(), headers, sender=sender).status == status


# 401, 413 and 500


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer é", f"Bearer {TOKEN}4", f"Basic {TOKEN}", TOKEN])
def test_a_missing_or_wrong_token(service, given):
    answer = service.push("/locked", fresh(), {"Authorization": given} if given else {})
    assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_the_token_admits_and_stays_out_of_the_log(service):
    assert service.push(f"/locked?t={TOKEN}", fresh(), {"Authorization": f"bearer {TOKEN}"}).status == 200
    assert TOKEN not in service.log


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(1000, 200), (1001, 413), (20_000_000, 413)])
def test_the_limit(service, size, status, chunked):
    body = fresh().ljust(size).encode()
    assert service.push("/small", iter([body]) if chunked else body).status == status


@pytest.mark.parametrize("expect", ["", "Expect: 100-continue\r\n"])
@pytest.mark.parametrize(("path", "size", "status"), [("/s", 128_000_001, 413), ("/nobody", 10**6, 503)])
def test_a_refusal_does_not_wait_for_the_body(service, path, size, status, expect):
    request = f"PUT {path} HTTP/1.1\r\nContent-Type: text/xml\r\nContent-Length: {size}\r\n{expect}\r\n"
    with socket.create_connection((service.host, service.port), 30) as connection:
        connection.sendall(request.encode())
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 %d" % status) and json.loads(body)["error"]


def test_a_fault_of_ours_is_told_to_the_log_only(service):
    (service.workspace.output / "broken" / "ledger.sqlite").unlink()
    answer = service.push("/broken", fresh())
    assert answer[:2] == (500, {"error": "The push could not be stored; send it again later."})
    assert "could not be read or written" in service.log.partition("/broken 500")[2]
    assert service.push("/s", fresh()).status == 200


def test_each_request_is_one_line_of_the_log(service):
    before = len(service.log)
    service.push("/s", fresh())
    service.push("/s%0Aforged%1B", fresh())
    with socket.create_connection((service.host, service.port), 30) as connection:
        connection.sendall(b"POST /s HTTP/1.1\r\nContent-Length: many\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert [line.split()[1:5] for line in service.log[before:].splitlines()] == [
        ["127.0.0.1", "POST", "/s", "200"],
        ["127.0.0.1", "POST", "/s\\nforged\\x1b", "400"],
        ["127.0.0.1", "-", "-", "400"],
    ]
