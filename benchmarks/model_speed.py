"""Tokens a second that llama.cpp servers read and write, such as two builds with one model. They take turns.

python benchmarks/model_speed.py http://127.0.0.1:8080 http://127.0.0.1:8081
"""

import statistics
import sys
from pathlib import Path

import httpx

ROUNDS = 3
REQUEST = {"n_predict": 32, "ignore_eos": True, "cache_prompt": False}

if __name__ == "__main__":
    prompt = (Path(__file__).parents[1] / "LICENSE").read_text()
    timings: dict[str, list[dict[str, float]]] = {url: [] for url in sys.argv[1:]}
    for _ in range(ROUNDS):
        for url, found in timings.items():
            found.append(
                httpx.post(f"{url}/completion", json=REQUEST | {"prompt": prompt}, timeout=600).json()["timings"]
            )
    for url, found in timings.items():
        reads, writes = (
            statistics.median(each[f"{part}_per_second"] for each in found) for part in ("prompt", "predicted")
        )
        print(f"{url}: reads {reads:.1f}, writes {writes:.1f}")
