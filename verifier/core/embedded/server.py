"""The child process that runs llama.cpp's HTTP server."""

import threading

import xllamacpp

from verifier.core.embedded.child import ChildStatus, receive_job, send
from verifier.core.embedded.jobs import ServeJob


def main() -> None:
    job = receive_job(ServeJob)
    params = xllamacpp.CommonParams()
    params.model.path = job.gguf
    params.model_alias = {job.name}
    params.hostnames, params.port = ["127.0.0.1"], 0
    params.api_keys = [job.key]
    params.ui = params.endpoint_slots = False
    params.verbosity = 1  # errors only
    params.warmup = False
    # The weights are repacked for the CPU, so a mapped file would hold them a second time.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.cache_ram_mib = 512  # prompts that left their slot
    params.n_batch = params.n_ubatch = 256  # a cancelled request stops only between batches
    # Each slot has its own cache: a shared one is no faster, and when full fails every request.
    params.n_parallel = job.slots
    params.n_ctx = job.slots * job.model.context_tokens
    # On a CPU, flash attention is slow on an 8-bit cache, the more so the longer the prompt.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    if job.model.small_cache:
        params.cache_type_k = xllamacpp.ggml_type.GGML_TYPE_Q8_0
    params.n_predict = job.reply_tokens
    params.sampling.temp = 0.7
    server = xllamacpp.Server(params)
    send(ChildStatus(address=server.listening_address))
    threading.Event().wait()
