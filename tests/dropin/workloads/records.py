"""Builds records, sends them through JSON and groups them, in a pool of threads if asked."""
import hashlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor


def digest(seed):
    records = [
        {"id": i, "name": f"user{i * seed % 9973}", "tags": [f"t{i % n}" for n in range(1, i % 7)]}
        for i in range(12000)
    ]
    groups = {}
    for record in json.loads(json.dumps(records)):
        groups.setdefault(record["name"], []).append((record["id"], " ".join(record["tags"])))
    return hashlib.sha256(repr(sorted(groups.items())).encode()).hexdigest()


if __name__ == "__main__":
    seeds = range(1, 5)
    threads = ThreadPoolExecutor(4) if "--threads" in sys.argv else None
    print(*(threads.map if threads else map)(digest, seeds))
