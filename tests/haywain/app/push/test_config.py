"""What is wrong in sources.yaml stops the service before it listens."""

from ipaddress import ip_network

import pytest
from falcon.testing import create_req
from hypothesis import given
from hypothesis import strategies as st

from haywain.app.push.senders import sender_of


@pytest.mark.parametrize(
    ("push", "message"),
    [
        (None, "No source in sources.yaml takes pushes"),
        ({"allow": "ofice"}, "Did you mean 'office'?"),
        ({"allow": "192.0.2.7/24"}, "first address"),
        ({"allow": {"home": ["192.0.2.300"]}}, "'192.0.2.300' is not an address"),
        ({"alow": "office"}, "Did you mean 'allow'?"),
        ({"charset": "klingon"}, "unknown encoding"),
        ({"headers": {"X_Key": "1"}}, "letters, digits and '-'"),
        ({"host": "https://push.example.org"}, "takes a name"),
        ({"token_env": "NEVER_SET"}, "NEVER_SET is not set"),
        ({"dtd": "none.dtd"}, "none.dtd does not exist"),
        ({"dtd": "sources.yaml"}, "cannot be used"),
        ({"xsd": "sources.yaml"}, "cannot be used"),
    ],
)
def test_wrong_config(workspace, push, message):
    source = {"type": "oai", "path": "saved", "push": push}
    result = workspace.configure({"s": source}, push={"groups": {"office": "192.0.2.0/24"}}).haywain("serve")
    assert result.code == 2 and message in result.text, result.text
    assert not workspace.output.exists()


PROXIES = ip_network("198.51.100.0/24")


@given(
    claimed=st.text() | st.ip_addresses().map(str),
    sender=st.ip_addresses().filter(lambda address: address.is_global),
    proxies=st.lists(st.ip_addresses(network=PROXIES), max_size=3),
)
def test_nothing_that_a_sender_claims_changes_who_it_is(claimed, sender, proxies):
    *hops, peer = map(str, [claimed, sender, *proxies])
    request = create_req(remote_addr=peer, headers={"X-Forwarded-For": ", ".join(hops)})
    assert sender_of(request, [PROXIES]) == str(sender)
