"""The /v1 calls that ask for no answer: model lists, token counts, embeddings and files."""

from contextlib import suppress

from verifier.core.errors import InvalidRequest, UpstreamError, UpstreamRefusal
from verifier.core.llm.failures import is_unserved
from verifier.core.llm.upstream import Call
from verifier.core.routes.route import LOCAL, Route, Target
from verifier.core.verdicts.tokens import IMAGE_TOKENS, estimate_tokens
from verifier.core.wire.codec import decode, decode_request, encode
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.protocol import Json, Protocol
from verifier.gateway.exchange import Exchange
from verifier.gateway.relay import relay
from verifier.services.runtime import Runtime

# By path, what its reply holds beside the count.
_COUNTS_TOKENS: dict[str, Json] = {
    "/messages/count_tokens": {},
    "/responses/input_tokens": {"object": "response.input_tokens"},
}


async def relay_other(
    runtime: Runtime, exchange: Exchange, protocol: Protocol, route: str, path: str, raw: bytes
) -> None:
    routes = runtime.config.current.routes
    body: Json = {}
    if "json" in exchange.headers.get("content-type", ""):
        with suppress(InvalidRequest):  # it is for the provider to refuse
            body = decode_request(raw)
    name = body["model"] if isinstance(body.get("model"), str) else ""
    if route:
        found, model = routes.named(route), name.removesuffix(f"@{route}")
    else:
        found, model = routes.locate(name or path, routes.default)
    if name and path in _COUNTS_TOKENS:
        model = found.mapped(model or found.model)
    if name and model != name:
        raw = encode(body | {"model": model or found.model})
    target = Target(found, model, exchange.account(protocol))
    await runtime.llm.ensure_ready(target)
    call = _call(exchange, target, protocol, path, raw)
    if path in _COUNTS_TOKENS and body:
        await _count_tokens(runtime, exchange, call, body)
    else:
        await relay(runtime, exchange, call)


async def _count_tokens(runtime: Runtime, exchange: Exchange, call: Call, body: Json) -> None:
    """The provider's own count, or an estimate where it has none."""
    protocol = call.protocol
    if runtime.llm.quirks.served(call.target, protocol.name)[0] == protocol.name:
        try:
            return await relay(runtime, exchange, call)
        except UpstreamRefusal as refusal:
            if not is_unserved(refusal):
                raise
    count = {"input_tokens": _estimate(protocol.conversation(body))}
    await exchange.send_json(200, encode(_COUNTS_TOKENS[call.path] | count), {})


def _estimate(conversation: Conversation) -> int:
    turns = conversation.turns
    texts = [
        conversation.system,
        *(tool.name + tool.description + tool.parameters for tool in conversation.tools),
        *(turn.text for turn in turns),
        *(call.name + call.arguments for turn in turns for call in turn.tool_calls),
    ]
    return sum(map(estimate_tokens, texts)) + IMAGE_TOKENS * sum(len(t.images) for t in turns)


async def list_models(runtime: Runtime, exchange: Exchange, protocol: Protocol, route: str) -> None:
    """The route's own list. Under plain /v1, each other route's default model follows."""
    routes = runtime.config.current.routes
    home = routes.named(route) if route else routes.default
    listing: Json = {"object": "list", "data": [], "has_more": False}
    if home and not home.capabilities.embedded:
        listing |= await _provider_list(runtime, exchange, protocol, home)
    listed = {entry.get("id") for entry in listing["data"] if isinstance(entry, dict)}
    for other in [home] if route and home else routes.routes.values():
        name = other.model if other is home else Target(other, other.model).name
        if other.model and name not in listed:
            listing["data"].append(_entry(name))
    await exchange.send_json(200, encode(listing), {})


async def _provider_list(
    runtime: Runtime, exchange: Exchange, protocol: Protocol, route: Route
) -> Json:
    call = _call(exchange, Target(route, "", exchange.account(protocol)), protocol, "/models", b"")
    try:
        async with runtime.llm.upstream.open(call) as response:
            listing = decode(await response.aread())
    except ValueError:
        return {}
    except UpstreamError as error:
        if error.status in (404, 405):  # not every provider has a list
            return {}
        raise
    return listing if isinstance(listing, dict) and isinstance(listing.get("data"), list) else {}


def _call(exchange: Exchange, target: Target, protocol: Protocol, path: str, body: bytes) -> Call:
    return Call(
        target=target,
        protocol=protocol,
        method=exchange.method,
        path=path,
        query=exchange.query,
        headers=exchange.upstream_headers,
        body=body,
    )


def _entry(name: str) -> Json:
    """Has the fields that both OpenAI's and Anthropic's SDKs require."""
    return {
        "id": name,
        "object": "model",
        "created": 0,
        "owned_by": "lav",
        "type": "model",
        "display_name": "Embedded model" if name == LOCAL else name,
        "created_at": "1970-01-01T00:00:00Z",
    }
