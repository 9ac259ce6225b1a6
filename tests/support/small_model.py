"""The real SmolLM2-135M. It tests plumbing; its judgment is no better than chance."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs

from tests.support.needs import missing
from verifier.core.embedded.model import EmbeddedModel
from verifier.core.embedded.source import locate
from verifier.core.errors import ModelNotReady

SOURCE = "HuggingFaceTB/SmolLM2-135M-Instruct"


def small_model() -> Path:
    """Its GGUF file, downloaded and converted once for this user."""
    folder = platformdirs.user_cache_path("lav-tests")
    gguf = Path(locate(SOURCE, folder).gguf)
    if not gguf.exists():
        try:
            with ThreadPoolExecutor() as pool:  # the caller may be inside an event loop
                pool.submit(asyncio.run, _prepare(folder)).result()
        except ModelNotReady as error:
            missing(str(error))
    return gguf


async def _prepare(folder):
    model = EmbeddedModel(SOURCE, folder, lambda status: None)
    try:
        await model.endpoint(wait=True)
    finally:
        await model.close()
