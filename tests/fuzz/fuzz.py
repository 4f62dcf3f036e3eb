"""Runs libFuzzer on each target. Its corpus and findings stay in a folder beside the fuzzer."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

WRITE_SEEDS = """
import pathlib, sys, targets
for name, seeds in targets.SEEDS.items():
    corpus = pathlib.Path(sys.argv[1], name)
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder that was built with OURO_FUZZ")
    parser.add_argument("targets", nargs="*", help="only these")
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    options = parser.parse_intermixed_args()
    build = options.build.resolve()
    corpora = build / "corpus"
    subprocess.run([build / "ouro", "-B", "-c", WRITE_SEEDS, corpora], cwd=Path(__file__).parent, check=True)
    failures = 0
    for name in options.targets or sorted(os.listdir(corpora)):
        limits = [f"-max_total_time={options.seconds}", "-max_len=512", "-timeout=20", "-detect_leaks=0"]
        done = subprocess.run(
            [
                build / "ouro-fuzz",
                *limits,
                "-verbosity=0",
                "-print_final_stats=1",
                f"-artifact_prefix={build}/{name}-",
                corpora / name,
            ],
            env=os.environ | {"FUZZ_TARGET": name},
            capture_output=True,
            check=False,
            encoding="utf-8",
            errors="replace",
        )
        runs = [line.split()[-1] for line in done.stderr.splitlines() if "number_of_executed_units" in line]
        print(
            f"{name}: FAILED\n{done.stderr}" if done.returncode else f"{name}: {runs[0]} inputs", flush=True
        )
        failures += done.returncode != 0
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
