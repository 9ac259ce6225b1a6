from verifier.core.health import Problems
from verifier.core.runs.events import RunFinished
from verifier.core.runs.run import Run, new_record
from verifier.core.wire.conversation import Conversation
from verifier.storage.history import recorder


def test_long_conversations_cannot_fill_memory_while_the_database_is_down(monkeypatch):
    monkeypatch.setattr(recorder, "BACKLOG_CHARACTERS", 2500)
    problems = Problems()
    waiting = recorder.Recorder(lambda: True, lambda record: 0, problems)

    def keeps_content():
        record = new_record("api", conversation=Conversation.of("x" * 1000))
        with Run(record, [waiting.on_event]) as run:
            run.emit(RunFinished("selected"))
        return waiting.unwritten(record.id).has_content

    problems.report("storage", "The disk is full.")
    assert [keeps_content() for _ in range(3)] == [True, True, False]
    problems.resolve("storage")
    assert keeps_content()
