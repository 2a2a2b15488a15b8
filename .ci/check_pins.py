"""Check that the pins are all that the project needs, and have wheels, on each kind of laptop."""

import os
import subprocess
import sys
from itertools import product
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
INTEL_MAC = "x86_64-apple-darwin"  # for which PyTorch has no recent wheels
PLATFORMS = ["x86_64-manylinux_2_28", "aarch64-apple-darwin", INTEL_MAC, "x86_64-pc-windows-msvc"]
GPU_LIBRARIES = ("cuda", "nvidia", "triton")  # left to PyTorch


def faults(platform: str, python: str, encoder: bool) -> list[str]:
    """What uv objects to, or has to add to the pins."""
    lists, extras = ["requirements.txt"], ["lab", "lint", "test"]
    if encoder:
        lists, extras = [*lists, "requirements-encoder.txt"], [*extras, "encoder"]
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", *lists]
    command += [f"--python-platform={platform}", f"--python-version={python}"]
    command += ["--only-binary=:all:", "--no-python-downloads", "--no-header", "--no-annotate"]
    command += [f"--extra={extra}" for extra in extras]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0" if encoder else "13.0"}
    done = subprocess.run(command, cwd=CHECKOUT, env=env, capture_output=True, encoding="utf-8")
    if done.returncode:
        return [done.stderr]
    pins = {word for name in lists for word in (CHECKOUT / name).read_text("utf-8").split()}
    unpinned = [pin for pin in done.stdout.split() if pin not in pins]
    return [f"{pin} is not pinned" for pin in unpinned if not pin.startswith(GPU_LIBRARIES)]


if __name__ == "__main__":
    found = [
        f"{platform}, Python {python}: {fault}"
        for platform, python, encoder in product(PLATFORMS, PYTHONS, [False, True])
        if not (encoder and platform == INTEL_MAC)
        for fault in faults(platform, python, encoder)
    ]
    if found:
        sys.exit("\n".join([*found, "Change pyproject.toml, or run `make requirements`."]))
    print(f"The pins have wheels for {len(PLATFORMS)} platforms and {len(PYTHONS)} Pythons.")
