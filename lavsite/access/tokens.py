"""Checks LAV's token, and slows down whoever guesses at it."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass
from hmac import compare_digest
from ipaddress import ip_network

from django.conf import settings
from django.utils.translation import gettext as _

from lavsite.access.hosts import is_loopback
from lavsite.access.refusals import Throttled, Unauthorized
from verifier.gateway.asgi_types import Scope

FREE_GUESSES = 10
GUESS_SECONDS = 1.0
LONGEST_WAIT = 10.0
FORGET_SECONDS = 60.0
MOST_ADDRESSES = 10_000


def is_token(offered: bytes) -> bool:
    return compare_digest(offered, settings.LAV_TOKEN.encode())


def address_of(scope: Scope) -> str:
    """A proxy on this machine is believed about who called it."""
    address: str = (scope.get("client") or ("",))[0]
    if is_loopback(address):
        for name, value in scope["headers"]:
            if name == b"x-forwarded-for":
                address = value.rpartition(b",")[2].strip().decode("latin-1")
    if ":" not in address or address.startswith("::"):
        return address
    try:  # one IPv6 subscriber has a whole /64
        return str(ip_network((address, 64), strict=False))
    except ValueError:
        return address


@dataclass
class _Caller:
    knows_token: bool = False
    strikes: int = 0
    last_strike: float = 0.0
    last_guess: int = 0
    next_turn: float = 0.0


class Throttle:
    """After its free guesses, an address gets one a second, however many it sends at once.

    The right token waits its turn like a wrong one, or a quick answer would give it away. It
    never waits at an address that has shown it before, so a guesser cannot stop working clients.
    """

    def __init__(self) -> None:
        self._callers: dict[str, _Caller] = {}

    async def check(self, address: str, offered: Collection[bytes]) -> None:
        caller = self._callers[address] = self._callers.pop(address, _Caller())
        if len(self._callers) > MOST_ADDRESSES:
            del self._callers[next(iter(self._callers))]
        right = any(map(is_token, offered))
        if right and caller.knows_token:
            return
        now = time.monotonic()
        wait = caller.next_turn - now
        if wait <= LONGEST_WAIT:
            if not right:
                _strike(caller, hash(tuple(offered)), now)
            strikes = caller.strikes
            await asyncio.sleep(wait)
            if right:
                caller.knows_token = True
                return
            if strikes <= FREE_GUESSES:
                raise Unauthorized(_("This is not LAV's token."))
        raise Throttled(_("Too many wrong tokens. Wait a moment, then try again."))


def _strike(caller: _Caller, guess: int, now: float) -> None:
    if now - caller.last_strike > FORGET_SECONDS:
        caller.strikes = 0
    caller.strikes += 1
    caller.last_strike = now
    # Repeating one wrong token is no new guess, so it does not count towards the throttle.
    if caller.strikes >= FREE_GUESSES and guess != caller.last_guess:
        caller.next_turn = max(caller.next_turn, now) + GUESS_SECONDS
    caller.last_guess = guess


throttle = Throttle()
