"""Why a request passed through, or why a run ended without a verified pick."""

from enum import StrEnum


class Reason(StrEnum):
    # Passed through
    DISABLED = "disabled"
    SESSION_DISABLED = "session_disabled"
    ONE_CANDIDATE = "one_candidate"
    TEMPERATURE_ZERO = "temperature_zero"
    SEVERAL_CHOICES = "several_choices"
    HOUSEKEEPING = "housekeeping"
    PROVIDER_TOOLS = "provider_tools"
    PROVIDER_STATE = "provider_state"
    BACKGROUND = "background"
    CANNOT_STREAM = "cannot_stream"
    VERIFIER_PAUSED = "verifier_paused"
    VERIFIER_UNAVAILABLE = "verifier_unavailable"
    BUDGET_SPENT = "budget_spent"
    ATTEMPT = "attempt"
    SHADOW = "shadow"
    # Skipped
    ONLY_READS = "only_reads"
    ONLY_RUNS = "only_runs"
    # Fell back
    CHECKS_FAILED = "checks_failed"
    NO_VERDICT = "no_verdict"
    DEADLINE = "deadline"
    ONE_SURVIVOR = "one_survivor"
