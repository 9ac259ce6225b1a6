"""What the child processes are asked to do. A job travels on stdin, out of others' sight."""

from msgspec import Struct

from verifier.core.embedded.catalogue import KnownModel
from verifier.core.embedded.source import Source


class PrepareJob(Struct, frozen=True):
    source: Source
    hub_url: str


class ServeJob(Struct, frozen=True):
    gguf: str
    name: str
    key: str
    slots: int
    reply_tokens: int
    model: KnownModel
