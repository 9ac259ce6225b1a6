import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """The server's data, and the embedded model, which the library shares with it."""
    folder = os.environ.get("LAV_HOME", "").strip() or platformdirs.user_data_dir("lav")
    return Path(folder).expanduser().absolute()
