"""The `lav` command, the installed twin of manage.py."""

import atexit
import gc
import os
import signal
import sys
from importlib.metadata import version
from io import TextIOWrapper

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError

from lavsite.environment import BadVariable
from verifier.services.worktrees.caller import caller

COMMANDS = ("serve", "ask", "attempt", "select", "eval", "echo", "export", "keys")


def main() -> None:
    # Collecting garbage during imports and at exit took a quarter of a short command's time.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    caller()  # notes the environment and umask for `lav attempt`, before they are changed
    # Not setdefault: the shell may name the settings of another Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "lavsite.settings"
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(f"lav {version('lav')}")
        return
    if isinstance(sys.stdout, TextIOWrapper):  # Windows redirects in a code page
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.umask(0o077)  # whatever LAV writes may hold keys or conversations
    try:
        django.setup()
        if arguments in ([], ["-h"], ["--help"], ["help"]):
            print(overview())
        else:
            execute_from_command_line(sys.argv)
    except BadVariable as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def overview() -> str:
    apps = get_commands()
    commands = [
        f"  {name:<8} {load_command_class(apps[name], name).help.strip().splitlines()[0]}"
        for name in COMMANDS
        if name in apps
    ]
    return "\n".join(
        [
            "LAV samples several answers from your model, and a verifier picks the best.",
            "",
            "Usage: lav COMMAND [OPTIONS]",
            "",
            *commands,
            "",
            "Start with `lav serve`. `lav COMMAND --help` shows a command's options, and",
            "`lav help --commands` lists Django's commands too.",
        ]
    )
