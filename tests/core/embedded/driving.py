import asyncio

import httpx
import psutil


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


def children(module, parent=None):
    """The descendants of `parent` that run a module of verifier.embedded, oldest first."""
    found = sorted(psutil.Process(parent).children(recursive=True), key=psutil.Process.create_time)
    return [
        child
        for child in found
        if not has_ended(child) and f"verifier.core.embedded.{module}" in " ".join(child.cmdline())
    ]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def chat(endpoint, text="Hello", **fields):
    async with httpx.AsyncClient(timeout=120, trust_env=False) as client:
        return await client.post(
            f"{endpoint.url}/chat/completions",
            headers={"authorization": f"Bearer {endpoint.key}"},
            json={"messages": [{"role": "user", "content": text}], **fields},
        )
