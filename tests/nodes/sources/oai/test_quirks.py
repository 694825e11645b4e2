"""Pages and servers that break the rules, but can be read."""

from dataclasses import replace

import pytest

from tests.support.oai import Provider, error, id_of
from tests.support.web import Reply

NOTICE = "<br />\n<b>Notice</b>: Undefined key in <b>/srv/oai.php</b> on line <b>12</b><br />\n"


@pytest.mark.parametrize(
    ("damage", "repaired"),
    [
        (lambda page: page + NOTICE * 10, 25),
        (lambda page: NOTICE + page, 25),
        (lambda page: page.replace("<metadata>", '<metadata><?xml version="1.0"?>', 1), 3),
        (lambda page: page.replace("xmlns:dc=", "xmlns:unused=", 1), 3),
    ],
)
def test_stray_markup_loses_no_record(workspace, provide, damage, repaired):
    provider = provide(25)
    provider.fault = lambda query, reply: Reply(damage(reply.body))
    workspace.run()
    assert workspace.titles() == provider.titles()
    assert workspace.summary()["repaired"] == repaired
    assert id_of(0) in workspace.summary()["repairs"]


@pytest.mark.parametrize("status", [200, 400])
def test_a_server_that_wants_the_prefix_beside_its_token(workspace, serve, status):
    provider, refused = Provider(45), []

    def answer(request):
        query = dict(request.query)
        if "resumptionToken" in query and query.pop("metadataPrefix", None) != "oai_dc":
            refused.append(query)
            return Reply(provider.envelope(error("badArgument")) if status == 200 else "No", status)
        return provider(replace(request, query=query))

    workspace.source(type="oai", url=serve({"*": answer}).url).run()
    assert workspace.titles() == provider.titles()
    assert len(refused) == 1
