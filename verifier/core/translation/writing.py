"""What the writers of providers' requests share."""

from collections.abc import Set
from dataclasses import dataclass, field

from verifier.core.translation.form import Reasoning, Request
from verifier.core.translation.seals import unseal
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Feature

TOOL_FAILED = "[The tool failed.]"


@dataclass
class Draft:
    """One try at writing a request for one model. It notes what a refusal could be about."""

    request: Request
    origin: str  # of the seals that this model can read
    refused: Set[Feature]
    max_tokens: int | None
    optional: Json
    used: set[Feature] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)

    def uses(self, feature: Feature, *fields: str) -> bool:
        """Whether the model takes the feature. If not, the client's `fields` are dropped."""
        if feature in self.refused:
            self.dropped.update(fields)
            return False
        self.used.add(feature)
        return True

    def state(self, reasoning: Reasoning) -> Json:
        return unseal(reasoning.seal, self.origin)

    def sampling(self) -> Json:
        sampling = self.request.sampling
        # A complaint about an odd value must not teach LAV that the model takes none.
        usual = all(isinstance(v, int | float) and 0 <= v <= 1 for v in sampling.values())
        if sampling and usual and not self.uses(Feature.TEMPERATURE, *sampling):
            return {}
        return dict(sampling)

    def strict(self, wanted: object) -> bool:
        return bool(wanted) and self.uses(Feature.STRICT, "strict")

    def openai_schema(self) -> Json:
        options = self.request.schema_options
        strict = self.strict(options.get("strict"))
        schema = self.request.demands.schema
        return {"name": "answer"} | options | {"strict": strict, "schema": schema}


def as_reminder(text: str) -> str:
    """System text in mid-conversation, for a model that takes it only in the user's role."""
    return f"<system-reminder>\n{text}\n</system-reminder>"
