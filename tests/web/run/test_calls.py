import pytest

from verifier.core.wire.conversation import ToolCall
from verifier.web.run.calls import pretty_arguments


def test_arguments_are_indented_and_readable():
    call = ToolCall("1", "weather", '{"city":"\\u676d\\u5dde"}')
    assert pretty_arguments(call) == '{\n  "city": "杭州"\n}'


@pytest.mark.parametrize(
    "arguments", ['{"cut', '["' + "]" * 500 + '",' + "[" * 500 + "]" * 501], ids=["cut", "deep"]
)
def test_what_cannot_be_indented_stays_as_it_is(arguments):
    assert pretty_arguments(ToolCall("1", "f", arguments)) == arguments
