"""Every other way into LAV, on a small and a large input, with a provider that answers at once."""

import asyncio
import json
import time

from tests.benchmarks.agent import agent_request, filler
from tests.benchmarks.bench import CHAT, LAV
from tests.benchmarks.scale import TWO_MEGABYTES
from tests.benchmarks.tables import print_table

EXPORT = "/runs/export/?format=jsonl"


def _messages(chat):
    system, task, *steps = chat["messages"]
    turns = [task]
    for asked, result in zip(steps[::2], steps[1::2], strict=True):
        (call,) = asked["tool_calls"]
        use = {"type": "tool_use", "id": call["id"], "name": call["function"]["name"]}
        use["input"] = json.loads(call["function"]["arguments"])
        given = {"type": "tool_result", "tool_use_id": call["id"], "content": result["content"]}
        turns += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [given]}]
    return {"model": "gen", "max_tokens": 4096, "system": system["content"], "messages": turns}


def _responses(chat):
    system, task, *steps = chat["messages"]
    items = [task]
    for asked, result in zip(steps[::2], steps[1::2], strict=True):
        (call,) = asked["tool_calls"]
        items += [
            {"type": "function_call", "call_id": call["id"], **call["function"]},
            {"type": "function_call_output", "call_id": call["id"], "output": result["content"]},
        ]
    return {"model": "gen", "store": False, "instructions": system["content"], "input": items}


def _requests(steps, text_size):
    """The label, path and body of each feature's request."""
    chat, streamed = agent_request(steps), {"stream": True}
    texts = [f"answer#{index} {filler(text_size, index)}" for index in range(3)]
    select = {"prompt": filler(text_size, "prompt"), "candidates": texts}
    tool = {"name": "lav_select", "arguments": select}
    return [
        ("Chat Completions", CHAT, chat | streamed),
        ("Messages", "/v1/messages", _messages(chat) | streamed),
        ("Responses", "/v1/responses", _responses(chat) | streamed),
        ("Select", "/api/select", select),
        ("MCP select", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool}),
        ("Echo judge", "/api/echo-judge", {"user": select["prompt"], "candidates": texts}),
    ]


async def run(bench):
    rows = {}
    async with bench.gateway(LAV) as server:
        for steps, text_size, count in ((1, 400, 40), (TWO_MEGABYTES, 16_000, 5)):
            for label, path, body in _requests(steps, text_size):
                await bench.scenario(answer_size=text_size)
                await bench.call(server, path, body)  # loads what is imported on first use
                before = server.cpu_seconds()
                milliseconds = await bench.median_ms(server, path, body, count)
                cpu = 1000 * (server.cpu_seconds() - before) / count
                calls = (await bench.seen())["tallies"].get("verdict calls", 0)
                assert calls >= count, f"{label} was answered without the verifier."
                rows.setdefault(label, []).append(f"{milliseconds:.0f} / {cpu:.0f} ms")
            rows.setdefault("Export of the runs so far", []).append(await _export(bench, server))
    table = [[label, *cells] for label, cells in rows.items()]
    print_table("Features, median time / LAV's CPU, N = 3", ["", "Small", "Large"], table)


async def _export(bench, server):
    await asyncio.sleep(1.5)  # the recorder's last batch
    start, before = time.perf_counter(), server.cpu_seconds()
    lines = await bench.call(server, EXPORT)
    milliseconds = 1000 * (time.perf_counter() - start)
    cpu = 1000 * (server.cpu_seconds() - before)
    assert lines, f"No run was recorded.\n{(server.home / 'output').read_text()[-3000:]}"
    size = f"{len(lines.splitlines())} runs, {len(lines) / 1e6:.0f} MB"
    return f"{milliseconds:.0f} / {cpu:.0f} ms ({size})"
