from datetime import UTC, datetime

import pytest

from healthkit.checks.entry import Context
from healthkit.checks.lua import LuaScript


@pytest.fixture(scope="session")
def context():
    return Context(datetime(2024, 3, 1, 12, 30, 15, 500_000, tzinfo=UTC))


@pytest.fixture(scope="session")
def judge(context):
    def run(code, resource=None):
        return LuaScript(code, "health.lua")(resource or {}, context)

    return run


@pytest.fixture(scope="session")
def show(judge):
    """What an expression, or a block that ends in `return`, gives: its values joined by commas."""

    def run(code, resource=None):
        verdict = judge(
            f"""local function body() {code if "return" in code else f"return {code}"}
            end
            local function join(...)
              local text = ""
              for i = 1, select("#", ...) do text = text .. (i > 1 and "," or "") .. tostring((select(i, ...))) end
              return text
            end
            return {{status = "Healthy", message = join(body())}}""",
            resource,
        )
        assert verdict.status == "Healthy", verdict.message
        return verdict.message

    return run
