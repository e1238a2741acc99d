"""Worker side of the handshake with the benchmark, and the step bodies every Python peer shares."""
import os
import subprocess
import sys

WORKLOAD, N, DIR = sys.argv[1], int(sys.argv[2]), sys.argv[3]
# 100,000 bytes, the same as Turnwise is given.
TEXT = "".join(f"{line:09}\n" for line in range(10_000))


def handshake(word):
    print("@" + word, flush=True)
    if not sys.stdin.readline():
        os._exit(0)


def bump(doc):
    n = doc["n"] + 1
    return {"n": n, "tag": f"s{n}"}


def carry(doc):
    return {"n": doc["n"] + 1, "text": doc["text"]}


def shell(doc):
    subprocess.run(["sh", "-c", "true"], check=True)
    return bump(doc)
