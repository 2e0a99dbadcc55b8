"""The peers of generation.py. This runs in an environment of its own, reads a job and prints the replies, as JSON."""

import json
import sys
import time
from itertools import groupby
from typing import Any

Replies = tuple[float, list[list[int]]]
"""The seconds that they took, and their tokens."""


def llama_cpp(job: dict[str, Any]) -> Replies:
    """Through its C interface, on which the prompts share every common beginning. Its server's slots share none."""
    import llama_cpp as llama

    prompts, rows = job["prompts"], range(len(job["prompts"]))
    prefilled = []
    for position in range(max(map(len, prompts))):
        long_enough = (row for row in rows if position < len(prompts[row]))
        for start, sharing in groupby(long_enough, lambda row, end=position + 1: prompts[row][:end]):
            prefilled.append((start[-1], position, list(sharing)))
    prefilled.sort(key=lambda entry: (entry[2][0], entry[1]))

    llama.llama_backend_init()
    model = llama.llama_model_load_from_file(job["model"].encode(), llama.llama_model_default_params())
    options = llama.llama_context_default_params()
    options.n_batch, options.n_ctx = len(prefilled), len(prefilled) + len(rows) * job["tokens"]
    options.n_seq_max, options.kv_unified, options.flash_attn_type = len(rows), True, job["setting"]
    options.n_threads = options.n_threads_batch = job["threads"]
    context, vocabulary = llama.llama_init_from_model(model, options), llama.llama_model_get_vocab(model)
    batch = llama.llama_batch_init(len(prefilled), 0, len(rows))
    sampler = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
    llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_top_k(50))
    llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_temp(job["temperature"]))
    llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_dist(0))

    replies, waiting, start = [[] for _ in rows], prefilled, time.perf_counter()
    while waiting:
        batch.n_tokens, read = len(waiting), {}
        for place, (token, position, sharing) in enumerate(waiting):
            batch.token[place], batch.pos[place], batch.n_seq_id[place] = token, position, len(sharing)
            for number, row in enumerate(sharing):
                batch.seq_id[place][number] = row
            ending = {row: place for row in sharing if position + 1 >= len(prompts[row])}
            batch.logits[place], read = bool(ending), read | ending
        if llama.llama_decode(context, batch):
            sys.exit("llama_decode failed.")
        waiting = []
        for row, place in read.items():
            replies[row].append(token := llama.llama_sampler_sample(sampler, context, place))
            if len(replies[row]) < job["tokens"] and not llama.llama_vocab_is_eog(vocabulary, token):
                waiting.append((token, len(prompts[row]) + len(replies[row]) - 1, [row]))
    return time.perf_counter() - start, replies


def openvino_genai(job: dict[str, Any]) -> Replies:
    import numpy as np
    import openvino
    import openvino_genai as genai

    scheduler = genai.SchedulerConfig()
    scheduler.enable_prefix_caching, scheduler.cache_size = True, 2
    properties = {"DYNAMIC_QUANTIZATION_GROUP_SIZE": job["setting"], "INFERENCE_NUM_THREADS": job["threads"]}
    pipeline = genai.ContinuousBatchingPipeline(job["model"], scheduler, "CPU", properties)

    def write(prompts: list[list[int]], tokens: int) -> list[list[int]]:
        options = {"do_sample": True, "temperature": job["temperature"], "top_k": 50, "max_new_tokens": tokens}
        configs = [genai.GenerationConfig(**options, rng_seed=seed) for seed in range(len(prompts))]
        results = pipeline.generate([openvino.Tensor(np.array([prompt])) for prompt in prompts], configs)
        return [result.m_generation_ids[0] for result in results]

    write([[1, 2, 3]], 2)
    start = time.perf_counter()
    write([job["shared"]], 1)  # Its cache serves only what an earlier request has computed.
    replies = write(job["prompts"], job["tokens"])
    return time.perf_counter() - start, replies


if __name__ == "__main__":
    given = json.load(sys.stdin)
    print(json.dumps((llama_cpp if given["model"].endswith(".gguf") else openvino_genai)(given)))
