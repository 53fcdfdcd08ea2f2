import asyncio
from types import SimpleNamespace

from aiohttp import test_utils

from healthkit.server.routes import Routes
from healthkit.server.settings import Address


def test_off_loopback_any_host_name_will_do_and_the_token_is_the_guard():
    """The routes are told of a public address, but the test's server listens on loopback."""
    state = SimpleNamespace(monitor=None, checks=None, problems=None, resources=None)

    async def statuses():
        routes = Routes(state, None, Address.parse("0.0.0.0:9464"), "s3cret")
        async with test_utils.TestClient(test_utils.TestServer(routes.application(), host="127.0.0.1")) as client:
            requests = [("/healthz", {}), ("/", {}), ("/", {"Authorization": "Bearer s3cret"})]
            return [(await client.get(path, headers={"Host": "example.com", **more})).status for path, more in requests]

    assert asyncio.run(statuses()) == [200, 401, 200]
