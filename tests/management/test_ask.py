from tests.support.provider import BEST_ANSWER, Refusal
from tests.support.server import Lav


def test_it_works_with_no_server_and_prints_only_the_winner(provider, tmp_path):
    lav = Lav(tmp_path, LAV_UPSTREAM_URL=provider.url, LAV_UPSTREAM_MODEL="gen")
    done = lav.command("ask", "Which is best?")
    assert (done.returncode, done.stdout) == (0, BEST_ANSWER + "\n")
    assert " against " in done.stderr
    assert "Which is best?" in lav.command("export").stdout


def test_it_reads_standard_input_and_takes_options(lav, provider):
    done = lav.command("ask", "-", "-n", 2, "--verifier", "judge", input="From a pipe")
    assert done.returncode == 0
    assert [c.body["messages"][0]["content"] for c in provider.candidate_calls] == [
        "From a pipe"
    ] * 2
    assert {call.body["model"] for call in provider.verdict_calls} == {"judge"}


def test_a_failure_is_a_plain_message(lav, provider):
    provider.candidates = [Refusal(402, "No credit \x1b[2Jleft.")]
    done = lav.command("ask", "Hi")
    assert (done.returncode, done.stdout) == (1, "")
    assert "No credit" in done.stderr
    assert "Traceback" not in done.stderr
    assert "\x1b" not in done.stderr
