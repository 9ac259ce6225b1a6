"""LAV as users run it: a real daphne process on loopback, with an empty environment."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.waiting import until

MANAGE = Path(__file__).parents[2] / "manage.py"
UPSTREAM_KEY = "sk-dummy-upstream-key"


class Lav:
    manage = MANAGE

    def __init__(self, folder, template=None, **env):
        """`template` is a migrated, empty database, which saves the server from migrating."""
        self.template = template
        self.folder = folder
        self.home = folder / "data"
        self.env = {
            **{name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ},
            "HOME": str(folder),
            "LAV_HOME": str(self.home),
            **{name: str(value) for name, value in env.items()},
        }
        self.port = 0
        self.process = None
        self.http = None

    def start(self, *arguments):
        """Starts on a free port; after a stop, on the same one."""
        if self.http:
            self.http.close()
        self._copy_template()
        self._log = self.folder / "server.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, self.manage, "serve", "--port", str(self.port), *arguments],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self.port = int(until(self._announced_port, 90))
        self.url = f"http://127.0.0.1:{self.port}"
        token = self.env.get("LAV_TOKEN")
        self.http = httpx.Client(
            base_url=self.url,
            timeout=60,
            trust_env=False,
            headers={"X-LAV-Token": token} if token else {},
        )
        until(self._is_healthy, 90)
        return self

    def stop(self):
        self._end(self.process.terminate)

    def kill(self):
        self._end(self.process.kill)

    @property
    def log(self):
        return self._log.read_text()

    def openai(self, path="/v1", api_key="sk-dummy-client-key"):
        import openai

        return openai.OpenAI(base_url=self.url + path, api_key=api_key, max_retries=0)

    def set(self, **settings):
        return self.http.patch("/api/settings", json=settings).raise_for_status().json()

    def status(self, **query):
        return self.http.get("/api/status", params=query).raise_for_status().json()

    def chat(self, prompt="Which is best?", headers=None, **body):
        body = {"model": "gen", "messages": [{"role": "user", "content": prompt}], **body}
        return self.http.post("/v1/chat/completions", json=body, headers=headers)

    def run(self, response_or_id):
        headers = getattr(response_or_id, "headers", {"x-lav-run": response_or_id})
        return self.http.get(f"/api/runs/{headers['x-lav-run']}").raise_for_status().json()

    def command(self, *arguments, **options):
        """Runs `lav …` on the same data folder."""
        return subprocess.run(
            [sys.executable, self.manage, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            **{"timeout": 240, **options},
        )

    def python(self, code):
        """Runs code as another process on the same data would, with `config` as its store."""
        setup = "from verifier.services.runtime import get_runtime; config = get_runtime().config\n"
        done = self.command("shell", "-v0", "-c", setup + code)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def _copy_template(self):
        database = self.home / "lav.sqlite3"
        if self.template and "LAV_DATABASE_URL" not in self.env and not database.exists():
            self.home.mkdir(mode=0o700, exist_ok=True)
            shutil.copy(self.template, database)

    def _announced_port(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"http://[^/\s]+:(\d+)/", self.log)
        return found and found[1]

    def _is_healthy(self):
        try:
            return self.http.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def _end(self, signal):
        if self.process.poll() is None:
            signal()
        try:
            self.process.wait(60)
        finally:
            self.process.kill()
            if self.http:
                self.http.close()
