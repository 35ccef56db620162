"""Check that lmem resolves to wheels on every platform: `make wheels`. Needs uv and an index."""

import os
import subprocess
import sys
from pathlib import Path

UV = str(Path(sys.executable).with_name("uv"))
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
PLATFORMS = {
    "Linux": "x86_64-manylinux_2_28",
    "Linux, arm64": "aarch64-manylinux_2_28",
    "Mac, Intel": "x86_64-apple-darwin",
    "Mac, Apple": "aarch64-apple-darwin",
    "Windows": "x86_64-pc-windows-msvc",
    "Windows, ARM": "aarch64-pc-windows-msvc",
}
ESSENTIAL = "apsw>=3.51.0.0\nmsgspec>=0.19\n"
WHEELS_ONLY = ("--only-binary", ":all:")
OPTIONAL = ("onnxruntime", "sqlite-vec", "pyrage", "mcp")


def resolve(python: str, platform: str, *options: str) -> subprocess.CompletedProcess[str]:
    command = [UV, "pip", "compile", "--quiet", "--no-header", "--no-annotate", *options]
    command += ["--python-version", python, "--python-platform", platform]
    return subprocess.run(command, input=ESSENTIAL, capture_output=True, text=True, check=False)


def main() -> int:
    os.environ.setdefault("MACOSX_DEPLOYMENT_TARGET", "14.0")
    failures = []
    print(f"| Left out | {' | '.join(PYTHONS)} |\n|{'---|' * (len(PYTHONS) + 1)}")
    for name, platform in PLATFORMS.items():
        cells = []
        for python in PYTHONS:
            done = resolve(python, platform, "pyproject.toml", *WHEELS_ONLY)
            if done.returncode == 0:
                absent = [x for x in OPTIONAL if f"\n{x}==" not in f"\n{done.stdout}"]
                cells.append(", ".join(absent) or "nothing")
                # pip takes the newest version even if it must be compiled, so both must agree.
                newest = resolve(python, platform, "pyproject.toml").stdout.split()
                if compiled := sorted(set(newest) - set(done.stdout.split())):
                    wheels = sorted(set(done.stdout.split()) - set(newest))
                    failures.append(f"{name}, {python}: pip would take {compiled}, not {wheels}")
            elif resolve(python, platform, "-", *WHEELS_ONLY).returncode:
                cells.append("no apsw or msgspec")
            else:
                cells.append("FAILS")
                failures.append(f"{name}, {python}: {' '.join(done.stderr.split())[:400]}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(*failures, sep="\n", file=sys.stderr)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
