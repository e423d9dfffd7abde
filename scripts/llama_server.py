"""Find llama-server for the tests and benchmarks, or install conda-forge's build into .venv."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

import rattler

SETTING = "OTHERWORDS_TEST_LLAMA_SERVER"
_PREFIX = Path(__file__).resolve().parents[1] / ".venv" / "llama.cpp"


def find_llama_server() -> str:
    """The program's path. Raises FileNotFoundError, with the way out, if there is none."""
    for name in (os.environ.get(SETTING), str(_PREFIX / "bin" / "llama-server"), "llama-server"):
        if name and (path := shutil.which(name)):
            return path
    raise FileNotFoundError(
        f"llama-server is not installed; run make test, put it on PATH, or name it in {SETTING}"
    )


async def install() -> None:
    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["llama.cpp * cpu*"], virtual_packages=machine)
    await rattler.install(packages, _PREFIX, show_progress=False)


def main() -> None:
    try:
        find_llama_server()
    except FileNotFoundError:
        print("Installing llama-server from conda-forge.", file=sys.stderr)
        try:
            asyncio.run(install())
        except Exception as error:  # The library's errors share no narrower type.
            shutil.rmtree(_PREFIX, ignore_errors=True)
            sys.exit(
                f"error: could not install llama-server ({error}); "
                f"put it on PATH, or name it in {SETTING}"
            )


if __name__ == "__main__":
    main()
