from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from verifier.core.errors import LavError
from verifier.core.figures import money
from verifier.management.base import AsyncCommand, migrate
from verifier.management.terminal import printable
from verifier.services.live.command_reporter import running_server
from verifier.storage.config.store import ConfigStore
from verifier.storage.keys.changes import add_key, revoke_key, set_budgets
from verifier.storage.keys.spending import KeyUse, Spend, uses_of

_HEADINGS = ("Name", "Made", "State", "Today", "Daily budget", "Last 30 days")


class Command(BaseCommand):
    help = "Makes, lists and revokes the keys of applications."
    requires_system_checks = []
    suppressed_base_arguments = AsyncCommand.suppressed_base_arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="make a key and print it, this once")
        budget = actions.add_parser("budget", help="change a key's daily budget")
        revoke = actions.add_parser("revoke", help="end a key, on every worker")
        actions.add_parser("list", help="show each key's spend")
        for action in (add, budget, revoke):
            action.add_argument("name", metavar="NAME")
        for action in (add, budget):
            action.add_argument("--daily-tokens", metavar="N", help="in a UTC day; 0 is no limit")
            action.add_argument("--daily-dollars", metavar="X", help="the same, in dollars")

    def handle(self, *args: Any, action: str, name: str = "", **options: Any) -> None:
        migrate()
        store = ConfigStore()
        try:
            if action == "add":
                self.stdout.write(add_key(store, name, options))
                self._warn_if_open()
            elif action == "budget":
                set_budgets(store, name, options)
            elif action == "revoke":
                revoke_key(store, name)
            else:
                self._list(uses_of(store.current.keys.values()))
        except LavError as error:
            raise CommandError(printable(str(error))) from None

    def _warn_if_open(self) -> None:
        server = running_server()
        if not (server.token if server else settings.LAV_TOKEN):
            self.stderr.write(
                "This key limits nobody yet: without a token, every caller on this machine is an "
                "administrator. Start LAV with LAV_TOKEN set."
            )

    def _list(self, uses: list[KeyUse]) -> None:
        if not uses:
            self.stderr.write("There are no client keys. Make one with: lav keys add NAME")
            return
        rows = [_HEADINGS, *map(_row, uses)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())


def _row(use: KeyUse) -> tuple[str, ...]:
    key = use.key
    state = "revoked" if key.revoked else "budget spent" if use.is_spent else "active"
    budget = _amount(Spend(tokens=key.daily_tokens, dollars=key.daily_dollars))
    made = f"{key.created:%Y-%m-%d}"
    return key.name, made, state, _amount(use.today), budget, _amount(use.month)


def _amount(spend: Spend) -> str:
    parts = [spend.tokens and f"{spend.tokens:,} tokens", spend.dollars and money(spend.dollars)]
    return ", ".join(part for part in parts if part) or "-"
