"""What LAV is doing, globally and for one session."""

from typing import Any

import msgspec
from channels.db import database_sync_to_async
from django.db import Error

from verifier.services.runtime import Runtime
from verifier.storage.config.models import Installation
from verifier.storage.history.tallies import COUNTERS, counters, spent_today, tokens_today
from verifier.storage.keys.requester import given_session
from verifier.storage.sessions.models import Session
from verifier.storage.story.steps import latest_progress


async def read_status(runtime: Runtime, session: str = "") -> dict[str, Any]:
    """It answers even when the database does not, since that is when people ask."""
    await runtime.recorder.flush()
    config = runtime.config.current
    problems = runtime.problems.messages()
    try:
        totals, tokens, dollars, state = await _stored_totals()
        session_now = await session_state(runtime, session) if session else None
    except Error as error:
        totals, state, session_now = dict.fromkeys(COUNTERS), Installation(), None
        tokens, dollars = runtime.budgets.tokens_today, runtime.budgets.dollars_today
        problems.append(f"The database cannot be read: {error}")
    budget, dollar_budget = config.cost.daily_token_budget, config.cost.daily_dollar_budget
    skipped = totals.pop("skipped")
    return {
        "config": config.values(),
        "counters": totals,
        "skippedSteps": skipped,
        "lastError": state.last_error_text or next(iter(problems), None),
        "lastErrorAt": state.last_error_at and state.last_error_at.isoformat(),
        "lastErrorRun": state.last_error_run or None,
        "session": session_now,
        "problems": problems,
        "pausedVerifiers": runtime.engine.breaker.paused(),
        "budget": {
            "limit": budget or None,
            "usedToday": tokens,
            "dollarLimit": dollar_budget or None,
            "dollarsToday": dollars,
            "spent": 0 < budget <= tokens or 0 < dollar_budget <= dollars,
        },
        "localModel": msgspec.to_builtins(runtime.local.status),
    }


async def session_state(runtime: Runtime, session: str) -> dict[str, Any]:
    await runtime.recorder.flush()
    seen = await database_sync_to_async(Session.objects.filter(id=session).first)()
    parent = seen.parent if seen else ""
    config = runtime.config.current
    settings = config.settings_for(session, parent)
    return {
        "id": given_session(session),
        "enabled": settings.enabled,
        "overrides": dict(config.overrides.get(session, {})),
        "effective": settings.by_key(),
        "parent": given_session(parent) or None,
        "client": (seen and seen.client) or None,
        "lastSeen": seen.last_seen.isoformat() if seen else None,
        "runs": seen.runs if seen else 0,
        "tokens": seen.tokens if seen else 0,
        "dollars": seen.dollars if seen else 0,
        "progress": await database_sync_to_async(latest_progress)(session),
    }


@database_sync_to_async
def _stored_totals() -> tuple[dict[str, Any], int, float, Installation]:
    dollars = sum(row.dollars for row in spent_today().values())
    return counters(), tokens_today(), dollars, Installation.get()
