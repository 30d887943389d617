"""A server on FastMCP. It serves HTTP when it is given a port, and stdio otherwise."""

import sys

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.utilities.types import Image
from mcp import types
from pydantic import BaseModel

server = FastMCP("fastmcp", instructions="Ask before you greet.")
QUESTION = [types.SamplingMessage(role="user", content=types.TextContent(text="Say a word."))]


class Person(BaseModel):
    name: str


@server.tool
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool
def fail() -> str:
    raise ToolError("The printer is on fire.")


@server.tool
async def work(ctx: Context) -> str:
    for step in (1, 2):
        await ctx.report_progress(step, 2, f"Step {step}")
        await ctx.info(f"Did step {step}")
    return "Done"


@server.tool
def show():
    return [
        Image(data=b"\x89PNG", format="png"),
        types.ResourceLink(name="note", uri="notes://first"),
        types.ResourceLink(name="page", uri="https://example.com/page"),
    ]


async def answer_to(request, result_type, ctx: Context):
    """FastMCP leaves it to a tool to ask in the way of its client's era."""
    if ctx.session.protocol_version < "2026-07-28":
        return await ctx.session.send_request(request, result_type)
    if ctx.input_responses:
        return ctx.input_responses["answer"]
    return types.InputRequiredResult(input_requests={"answer": request})


@server.tool
async def ask(ctx: Context):
    params = types.ElicitRequestFormParams(message="Who are you?", requested_schema=Person.model_json_schema())
    return await answer_to(types.ElicitRequest(params=params), types.ElicitResult, ctx)


@server.tool
async def ask_midway(ctx: Context) -> Person:
    return (await ctx.elicit("Who are you?", Person)).data


@server.tool
async def sample(ctx: Context):
    params = types.CreateMessageRequestParams(messages=QUESTION, max_tokens=9)
    return await answer_to(types.CreateMessageRequest(params=params), types.CreateMessageResult, ctx)


@server.tool
async def roots(ctx: Context):
    return await answer_to(types.ListRootsRequest(), types.ListRootsResult, ctx)


@server.resource("notes://first")
def first() -> str:
    return "The first note"


@server.resource("notes://topic/{topic}")
def note(topic: str) -> str:
    return f"A note on {topic}"


@server.prompt
def greet(name: str) -> str:
    return f"Greet {name}."


@server.completion
def complete(ref, argument, context):
    return [f"{argument.value}da"]


if sys.argv[1:]:
    server.run("http", port=int(sys.argv[1]), show_banner=False)
else:
    server.run(show_banner=False)
