import json
import subprocess
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from hexdlt_cli.mcp_server.server import build_server


class Agent:
    """The SDK's client, which also holds each answer to its tool's schema."""

    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def ask(self, tool, **arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def pages(self, tool, **arguments):
        pages = [self.ask(tool, **arguments)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(self.ask("more", cursor=cursor, limit=arguments.get("limit", 200)))
        return pages

    def broken(self, **arguments):
        return {one["title"] for one in self.ask("diff", **arguments)["answer"]["breaks"]}


@pytest.fixture
def connect():
    with start_blocking_portal() as portal, ExitStack() as stack:
        yield lambda server: Agent(portal, stack.enter_context(portal.wrap_async_context_manager(Client(server))))


@pytest.fixture
def serve(shop, connect):
    """Starts a server in this process, on some of the shop's folders or else on its store."""
    return lambda *paths: connect(build_server([shop.folder / path for path in paths], shop.config))


@pytest.fixture
def git(shop):
    def run(*arguments):
        command = ["git", "-C", shop.folder, "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    run("init", "--quiet")
    run("add", ".")
    run("commit", "--quiet", "--message", "First")
    return run
