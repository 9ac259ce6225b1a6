import json

import pytest

from verifier.core.errors import UpstreamRefusal
from verifier.core.wire.question import Feature
from verifier.core.wire.refusals import (
    error_message,
    is_context_overflow,
    refused_feature,
    stated_limit,
)


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ({"error": {"message": "Bad\n key"}}, "Bad key"),
        ([{"error": {"message": "Wrapped"}}], "Wrapped"),
        ({"error": "model not found"}, "model not found"),
        ({"error": "Bad Request", "message": "No model"}, "Bad Request: No model"),
        ({"error": {"message": "Unsupported", "param": "logprobs"}}, "logprobs: Unsupported"),
        ({"detail": [{"loc": ["body", "n"], "msg": "Extra input"}]}, "body.n: Extra input"),
        ({"error": {"message": "Failed", "metadata": {"raw": '{"error":"Why"}'}}}, "Failed: Why"),
        ({"code": 7}, '{"code":7}'),
        (b"<html><title>502</title><body><h1>Bad Gateway</h1></body></html>", "Bad Gateway"),
        (b"\xff down", "\ufffd down"),
        (b"", "The provider gave no reason."),
    ],
)
def test_any_error_body_becomes_one_line(body, line):
    assert error_message(body if isinstance(body, bytes) else json.dumps(body).encode()) == line


@pytest.mark.parametrize("body", [b"word " * 1000, "错".encode() * 1000])
def test_a_long_error_is_shortened(body):
    assert 400 < len(error_message(body)) <= 501


@pytest.mark.parametrize(
    ("message", "feature"),
    [
        ("Unsupported parameter: 'max_tokens' is not supported with this model.", "max_tokens"),
        ("logprobs are not supported with reasoning models.", "logprobs"),
        ("'temperature' may only be set to 1 when thinking is enabled", "temperature"),
        ("Unrecognized request argument supplied: reasoning_effort", "effort"),
        ('"llama3" does not support thinking', "effort"),
        ("Unsupported value: 'none' is not supported with this model.", "effort"),
        ("output_config.format: Extra inputs are not permitted", "schema"),
        ("This response_format type is unavailable now", "schema"),
        ("unknown variant `image_url`, expected `text`", "images"),
        ("This model does not support assistant message prefill.", "prefill"),
        ("body.stream_options: Extra inputs are not permitted", "stream_usage"),
        ("cache_control: Extra inputs are not permitted", "cache_marks"),
        ("max_tokens is too large: 9000.", None),
        ("The model `x` does not exist.", None),
        ("The model `kimi-thinking` does not exist.", None),
        ("Invalid model: llama-vision-11b", None),
        ("Maximum context length is 8192 tokens, images included.", None),
    ],
)
def test_the_refused_feature_is_recognized(message, feature):
    assert refused_feature(message, set(Feature)) == feature


def test_a_feature_that_was_not_used_is_not_blamed():
    assert refused_feature("logprobs is not supported", {Feature.EFFORT}) is None


@pytest.mark.parametrize(
    ("message", "overflow"),
    [
        ("request (9031 tokens) exceeds the available context size (8192 tokens)", True),
        ("This model's maximum context length is 128000 tokens.", True),
        ("prompt is too long: 210000 tokens > 200000 maximum", True),
        ("The input token count (1200000) exceeds the maximum number of tokens allowed", True),
        ("Your input exceeds the context window of this model.", True),
        ("Rate limit reached: 30000 tokens per minute", False),
    ],
)
def test_a_context_overflow_is_recognized(message, overflow):
    assert is_context_overflow(message) is overflow


@pytest.mark.parametrize(
    ("said", "limit"),
    [
        ("This model's maximum context length is 8192 tokens. You requested 9000.", 8192),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200_000),
        ("input and `max_tokens` exceed context limit: 198000 + 8192 > 200000, decrease", 200_000),
        ("request (5000 tokens) exceeds the available context size (4096 tokens)", 4096),
        ("The input token count (1200000) exceeds the number of tokens allowed (1048576).", 2**20),
        ("Request too large on tokens per minute (TPM): Limit 8000, Requested 9500", 8000),
        ("Your input exceeds the context window of this model.", None),
    ],
)
def test_a_stated_limit_is_read(said, limit):
    assert stated_limit(UpstreamRefusal(status=400, body=said.encode())) == limit
