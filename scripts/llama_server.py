"""Find llama-server for the tests and benchmarks, or install conda-forge's build into .venv."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

SETTING = "OTHERWORDS_TEST_LLAMA_SERVER"
_PREFIX = Path(__file__).resolve().parents[1] / ".venv" / "llama.cpp"
_INSTALLERS = ("micromamba", "mamba", "conda")


def find_llama_server() -> str:
    """The program's path. Raises FileNotFoundError, with the way out, if there is none."""
    for name in (os.environ.get(SETTING), str(_PREFIX / "bin" / "llama-server"), "llama-server"):
        if name and (path := shutil.which(name)):
            return path
    raise FileNotFoundError(
        f"llama-server is not installed; put it on PATH, name it in {SETTING}, "
        "or install micromamba and run this again"
    )


def main() -> None:
    try:
        find_llama_server()
    except FileNotFoundError as error:
        installer = next(filter(None, map(shutil.which, _INSTALLERS)), None)
        if not installer:
            sys.exit(f"error: {error}")
        print("Installing llama-server from conda-forge.", file=sys.stderr)
        shutil.rmtree(_PREFIX, ignore_errors=True)  # What an interrupted install left.
        options = ["--yes", "--quiet", "--prefix", str(_PREFIX), "--override-channels"]
        sys.exit(
            subprocess.call(
                [installer, "create", *options, "-c", "conda-forge", "llama.cpp=*=cpu*"]
            )
        )


if __name__ == "__main__":
    main()
