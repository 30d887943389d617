"""A server on the Python SDK. It serves HTTP when it is given a port, and stdio otherwise."""

import sys
from typing import Annotated

from mcp.server.mcpserver import Context, Elicit, Image, ListRoots, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import (
    Completion,
    CreateMessageResult,
    ListRootsResult,
    ResourceLink,
    SamplingMessage,
    TextContent,
    ToolAnnotations,
)
from pydantic import BaseModel

server = MCPServer("python", instructions="Ask before you greet.")
QUESTION = [SamplingMessage(role="user", content=TextContent(text="Say a word."))]


class Person(BaseModel):
    name: str


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def fail() -> str:
    raise ToolError("The printer is on fire.")


@server.tool()
async def work(ctx: Context) -> str:
    for step in (1, 2):
        await ctx.report_progress(step, 2, f"Step {step}")
        await ctx.info(f"Did step {step}")
    return "Done"


@server.tool(structured_output=False)
def show():
    return [
        Image(data=b"\x89PNG", format="png"),
        ResourceLink(name="note", uri="notes://first"),
        ResourceLink(name="page", uri="https://example.com/page"),
    ]


@server.tool()
def ask(person: Annotated[Person, Resolve(lambda: Elicit("Who are you?", Person))]) -> Person:
    return person


@server.tool()
async def ask_midway(ctx: Context) -> str:
    return str(await ctx.elicit("Who are you?", Person))


@server.tool()
def sample(reply: Annotated[CreateMessageResult, Resolve(lambda: Sample(QUESTION, max_tokens=9))]) -> str:
    return reply.content.text


@server.tool()
def roots(listed: Annotated[ListRootsResult, Resolve(lambda: ListRoots())]) -> list[str]:
    return [str(root.uri) for root in listed.roots]


@server.resource("notes://first")
def first() -> str:
    return "The first note"


@server.resource("notes://topic/{topic}")
def note(topic: str) -> str:
    return f"A note on {topic}"


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


@server.completion()
async def complete(ref, argument, context):
    return Completion(values=[f"{argument.value}da"])


if sys.argv[1:]:
    server.run("streamable-http", port=int(sys.argv[1]))
else:
    server.run()
