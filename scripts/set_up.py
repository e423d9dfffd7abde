"""Make .venv match the checkout, and do nothing when it already does.

A stamp is written only after its step has finished, so an interrupted set-up resumes next time.
"""

import argparse
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
STAMPS = VENV / "stamps"
PREBUILT_WHEELS = "https://abetlen.github.io/llama-cpp-python/whl"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dev", action="store_true", help="also install what the checks need")
    parser.add_argument(
        "--wheels",
        choices=["source", "cpu", "metal", "cu124"],
        help="which build of llama-cpp-python to use (default: the last one used, else source)",
    )
    arguments = parser.parse_args()
    with Path(__file__).open() as lock:
        # A make in a second terminal waits, rather than starting a second build.
        fcntl.flock(lock, fcntl.LOCK_EX)
        set_up(arguments.wheels, dev=arguments.dev)


def set_up(wheels: str | None, *, dev: bool) -> None:
    installed_wheels = read_stamp("wheels") or "source"
    wheels = wheels or installed_wheels
    stamps = ["run", "dev"] if dev else ["run"]
    fingerprint = checkout_fingerprint()
    up_to_date = all(read_stamp(name) == fingerprint for name in stamps)
    if up_to_date and wheels == installed_wheels and PYTHON.exists():
        return

    print("Setting up .venv. Later starts skip this.", flush=True)
    prepare_venv()
    (STAMPS / "run").unlink(missing_ok=True)
    install_llama(wheels, replace=wheels != installed_wheels)
    write_stamp("wheels", wheels)
    print("Installing the other packages.", flush=True)
    if not pip_install("--editable", f"{ROOT}[dev]" if dev else str(ROOT)):
        sys.exit("error: pip could not install the packages; its reason is above")
    for name in stamps:
        write_stamp(name, fingerprint)


def prepare_venv() -> None:
    """Create .venv or mend it. Its packages are kept unless its Python is gone or too old."""
    if not succeeds(PYTHON, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"):
        venv.create(VENV, clear=True, symlinks=True)
    # pip writes INSTALLER after a package's files, yet takes a package without it as installed.
    for metadata in VENV.glob("lib/python*/site-packages/*.dist-info"):
        if not (metadata / "INSTALLER").exists():
            shutil.rmtree(metadata)
    if not succeeds(PYTHON, "-m", "pip", "--version") and not succeeds(PYTHON, "-m", "ensurepip"):
        sys.exit("error: this Python cannot install pip; on Debian or Ubuntu, install python3-venv")


def install_llama(wheels: str, *, replace: bool) -> None:
    """Install llama-cpp-python by itself, since its options must not reach other packages."""
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    requirement = next(line for line in lines if line.startswith("llama-cpp-python"))
    options = [requirement, "--no-deps"]
    if replace:
        options.append("--force-reinstall")
    elif succeeds(PYTHON, "-m", "pip", "install", "--dry-run", "--no-index", *options):
        return

    if wheels == "source":
        require_compiler()
        print(
            "Building llama.cpp. The first build takes several minutes and prints nothing.\n"
            "(WHEELS=cpu, metal or cu124 downloads a prebuilt one instead.)",
            flush=True,
        )
        # The multimodal library goes unused, and would lengthen the build.
        if not pip_install(*options, "--config-settings=cmake.define.LLAVA_BUILD=OFF"):
            sys.exit("error: llama.cpp did not build; see above, or try WHEELS=cpu")
    else:
        print(f"Downloading the prebuilt {wheels} wheel of llama-cpp-python.", flush=True)
        index = f"{PREBUILT_WHEELS}/{wheels}"
        if not pip_install(*options, "--only-binary=:all:", "--extra-index-url", index):
            sys.exit(f"error: could not get a {wheels} wheel; see above, or try WHEELS=source")


def require_compiler() -> None:
    chosen = os.environ.get("CXX")
    commands = [shlex.split(chosen)] if chosen else [["c++"], ["g++"], ["clang++"]]
    # Run it, because macOS has a c++ on PATH even when no compiler is installed.
    if not any(succeeds(*command, "--version") for command in commands):
        sys.exit(
            "error: building llama.cpp needs a C++ compiler; install one (Debian or Ubuntu: "
            "apt install build-essential; macOS: xcode-select --install), or use WHEELS=cpu"
        )


def checkout_fingerprint() -> str:
    digest = hashlib.sha256(bytes(ROOT))  # An editable install holds the checkout's path.
    for name in ("pyproject.toml", "requirements.txt"):
        digest.update((ROOT / name).read_bytes())
    return digest.hexdigest()


def read_stamp(name: str) -> str | None:
    stamp = STAMPS / name
    return stamp.read_text() if stamp.exists() else None


def write_stamp(name: str, value: str) -> None:
    STAMPS.mkdir(exist_ok=True)
    (STAMPS / name).write_text(value)


def pip_install(*arguments: str) -> bool:
    command = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    return subprocess.call([*command, *arguments]) == 0


def succeeds(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except OSError:
        return False


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nSet-up stopped. Run the same command again to resume it.")
