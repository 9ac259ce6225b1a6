"""The fields by which a client limits what a provider does with its conversation.

A verdict shows the provider the same conversation, so it must carry them too.
"""

from verifier.core.wire.protocol import Json

# OpenRouter's rules on who may see a request. Its other preferences only concern price and speed.
_PROVIDER_RULES = ("zdr", "data_collection", "only", "ignore")
_FIXED_ORDER = ("order", "allow_fallbacks")
_OPENAI_ONLY = ("store", "prompt_cache_retention")


def privacy_fields(body: Json) -> Json:
    fields: Json = {}
    if body.get("store") is False:
        fields["store"] = False
    if body.get("prompt_cache_retention") in ("in_memory", "in-memory"):
        fields["prompt_cache_retention"] = body["prompt_cache_retention"]
    fields |= {name: body[name] for name in ("inference_geo", "no-log") if body.get(name)}
    if isinstance(provider := body.get("provider"), dict):
        kept = _PROVIDER_RULES + (_FIXED_ORDER if provider.get("allow_fallbacks") is False else ())
        if rules := {name: provider[name] for name in kept if name in provider}:
            fields["provider"] = rules
    return fields


def privacy_in(protocol: str, fields: Json) -> Json:
    """Messages has no stored responses to turn off, and Anthropic refuses OpenAI's fields."""
    return {n: v for n, v in fields.items() if protocol != "messages" or n not in _OPENAI_ONLY}
