import asyncio

import pytest
from starlette.responses import PlainTextResponse
from streamlit import net_util
from streamlit.testing.v1.util import patch_config_options
from streamlit.web import bootstrap
from streamlit.web.server.server_util import is_url_from_allowed_origins

import dashboard


@pytest.mark.parametrize(("host", "status"), [("lab.test:8501", 200), ("a.lab.test", 200), ("other.test", 400)])
def test_allowed_hosts_guard_every_request(host, status):
    sent = []

    async def send(message):
        sent.append(message)

    [middleware] = dashboard.app._user_middleware
    guarded = middleware.cls(PlainTextResponse("A picture"))
    with patch_config_options({"server.allowedHosts": ["lab.test", "*.lab.test"]}):
        asyncio.run(guarded({"type": "http", "headers": [(b"host", host.encode())]}, None, send))
    assert sent[0]["status"] == status


def test_a_server_for_the_network_asks_no_outside_service_for_its_address(monkeypatch, capsys):
    asked = []
    monkeypatch.setattr(net_util, "_make_blocking_http_get", lambda url, timeout: asked.append(url))
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: "192.0.2.1")
    with patch_config_options({"server.address": "0.0.0.0", "server.headless": True}):
        bootstrap._print_url(False)
        assert not is_url_from_allowed_origins("http://other.test")
    assert "192.0.2.1" in capsys.readouterr().out
    assert not asked
