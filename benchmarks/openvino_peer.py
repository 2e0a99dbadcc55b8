"""Write replies with OpenVINO GenAI, for generation.py. It runs in an environment of its own, and speaks JSON."""

import json
import sys
import time

import numpy as np
import openvino
import openvino_genai as genai


def main() -> None:
    job = json.load(sys.stdin)
    scheduler = genai.SchedulerConfig()
    scheduler.enable_prefix_caching, scheduler.cache_size = True, 2
    properties = {"DYNAMIC_QUANTIZATION_GROUP_SIZE": job["group"], "INFERENCE_NUM_THREADS": job["threads"]}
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
    print(json.dumps([time.perf_counter() - start, replies]))


if __name__ == "__main__":
    main()
