"""Plays a script with the Python SDK's client. `Job` and `Transcript` in ../script.ts are its input and output."""

import asyncio
import json
import sys

from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client import advertise

job = json.loads(sys.argv[1])
heard = []


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


def answer(method, result_type):
    async def callback(context, params=None):
        if params:
            heard.append({"method": method, "params": plain(params)})
        return result_type.model_validate(job["answers"][method])

    return callback


async def hear(message):
    if not isinstance(message, Exception):
        heard.append(plain(message))


async def send(client, method, params):
    match method:
        case "tools/list":
            return await client.list_tools()
        case "prompts/list":
            return await client.list_prompts()
        case "resources/list":
            return await client.list_resources()
        case "resources/templates/list":
            return await client.list_resource_templates()
        case "tools/call":
            return await client.call_tool(params["name"], params["arguments"], meta=params.get("_meta"))
        case "prompts/get":
            return await client.get_prompt(params["name"], params["arguments"])
        case "resources/read":
            return await client.read_resource(params["uri"])
        case "completion/complete":
            return await client.complete(types.PromptReference(**params["ref"]), params["argument"])


async def outcome(client, step):
    try:
        return {"result": plain(await send(client, step["method"], step["params"]))}
    except MCPError as error:
        return {"error": plain(error.error)}
    except Exception as error:
        return {"error": {"message": str(error)}}


async def main():
    target = job["target"]
    server = target.get("url") or StdioServerParameters(
        command=target["command"][0], args=target["command"][1:], env=target["env"]
    )
    async with Client(
        server,
        elicitation_callback=answer("elicitation/create", types.ElicitResult),
        sampling_callback=answer("sampling/createMessage", types.CreateMessageResult),
        list_roots_callback=answer("roots/list", types.ListRootsResult),
        extensions=[advertise(name, settings) for name, settings in job["extensions"].items()],
        message_handler=hear,
        log_level="info",
        read_timeout_seconds=60,
    ) as client:
        if client.protocol_version < "2026-07-28" and client.server_capabilities.logging:
            await client.set_logging_level("info")
        transcript = {
            "revision": client.protocol_version,
            "capabilities": plain(client.server_capabilities),
            "instructions": client.instructions or "",
            "outcomes": [await outcome(client, step) for step in job["steps"]],
            "heard": heard,
        }
        print(json.dumps(transcript))


asyncio.run(main())
