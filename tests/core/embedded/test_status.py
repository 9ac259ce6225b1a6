import sys

from verifier.core.embedded.status import ModelStatus, TerminalProgress


def download():
    terminal = TerminalProgress()
    for done in range(1001):
        terminal.show(ModelStatus("downloading", "tiny", done * 10**6, 10**9))
    terminal.show(ModelStatus("starting", "tiny"))


def test_a_log_gets_a_line_for_each_tenth(capsys):
    download()
    lines = capsys.readouterr().err.splitlines()
    assert lines == [f"Downloading tiny: {share}% of 1.00GB" for share in range(0, 101, 10)]


def test_a_terminal_gets_one_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    download()
    shown = capsys.readouterr().err
    assert "1.00G/1.00G" in shown
    assert shown.count("\n") == 1
