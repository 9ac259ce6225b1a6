"""The project's settings on a scratch data folder, whatever LAV_* the developer has set."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith(("LAV_", "OTEL_"))]:
    if not name.startswith("LAV_TEST_"):
        del os.environ[name]
os.environ["LAV_HOME"] = tempfile.mkdtemp(prefix="lav-tests-")
atexit.register(shutil.rmtree, os.environ["LAV_HOME"], ignore_errors=True)

from lavsite.settings import *  # noqa: E402, F403
