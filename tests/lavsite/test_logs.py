import logging

import pytest
from django.db import InterfaceError, OperationalError

from lavsite.logs import JsonFormatter, TextFormatter


def logged(formatter, error):
    try:
        raise error
    except Exception as caught:
        details = (type(caught), caught, caught.__traceback__)
    return formatter().format(logging.LogRecord("lav", logging.ERROR, "", 0, "Failed", (), details))


@pytest.mark.parametrize("formatter", [TextFormatter, JsonFormatter])
@pytest.mark.parametrize("kind", [OperationalError, InterfaceError])
def test_a_database_outage_is_logged_by_its_cause_without_a_traceback(formatter, kind):
    line = logged(formatter, kind("the server is down"))
    assert f"{kind.__name__}: the server is down" in line and "Traceback" not in line


@pytest.mark.parametrize("formatter", [TextFormatter, JsonFormatter])
def test_a_bug_keeps_its_traceback(formatter):
    assert "Traceback" in logged(formatter, KeyError("name"))
