"""Each subpackage keeps its own models. Django finds them through this module."""

import verifier.evaluation.models
import verifier.storage.config.models
import verifier.storage.history.models
import verifier.storage.keys.models
import verifier.storage.measures.models
import verifier.storage.sessions.models  # noqa: F401
