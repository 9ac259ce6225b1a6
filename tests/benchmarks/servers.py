"""The provider, LAV and the peer, each a process on loopback with a scratch home."""

import asyncio
import json
import socket
import subprocess
import sys
import tempfile
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
START_SECONDS = 120


@dataclass
class Server:
    url: str
    process: psutil.Process
    home: Path

    def cpu_seconds(self):
        times = self.process.cpu_times()
        return times.user + times.system


@asynccontextmanager
async def _serving(command, environment, files=()):
    """Runs `command` with a free port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for name, text in files:
            (home / name).write_text(text)
        with (home / "output").open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                *command,
                str(port),
                cwd=home,
                env={"HOME": folder, "LAV_HOME": folder} | environment,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        try:
            async with asyncio.timeout(START_SECONDS):
                while not await _listens(port):
                    if process.returncode is not None:
                        raise SystemExit((home / "output").read_text())
                    await asyncio.sleep(0.05)
            yield Server(f"http://127.0.0.1:{port}", psutil.Process(process.pid), home)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def _listens(port):
    try:
        _, writer = await asyncio.open_connection("127.0.0.1", port)
    except OSError:
        return False
    writer.close()
    return True


def simulated_provider():
    return _serving([sys.executable, "-m", "tests.benchmarks.provider"], {"PYTHONPATH": str(ROOT)})


def lav(provider, config=""):
    route = {"LAV_UPSTREAM_URL": f"{provider.url}/v1", "LAV_UPSTREAM_KEY": "dummy"}
    command = [sys.executable, str(ROOT / "manage.py"), "serve", "--port"]
    environment = route | {"LAV_UPSTREAM_MODEL": "gen", "LAV_CONFIG": "lav.toml"}
    return _serving(command, environment, [("lav.toml", config)])


def turbo_agent(venv, provider, candidates):
    """With DeepSeek's host name in the verifier's path, it takes its cheapest code path."""
    judge = {"name": "openai/judge", "api_key": "dummy"}
    config = {
        "backend": {
            "models": [{"name": "openai/gen", "api_key": "dummy", "num_candidates": candidates}]
        },
        "verifier": {
            "model": judge | {"base_url": f"{provider.url}/api.deepseek.com/v1"},
            "majority_voting": False,
            "method": {"name": "pivot_tournament", "pivots": 2, "n_verifications": 2, "seed": 0},
        },
    }
    offline = {
        "OPENAI_BASE_URL": f"{provider.url}/v1",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
        "HF_HUB_OFFLINE": "1",
    }
    command = [str(venv.absolute() / "bin" / "turbo-agent"), "--host", "127.0.0.1", "--port"]
    return _serving(command, offline, [("turbo-agent.yaml", json.dumps(config))])
