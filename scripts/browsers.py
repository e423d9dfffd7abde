"""Find a Chromium or Chrome for the page's tests. As a script, print its path, installing one first
if the machine has none.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from playwright.sync_api import sync_playwright

SETTING = "OTHERWORDS_TEST_BROWSER"
COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
MAC_APPS = ("Chromium", "Google Chrome")


class NoBrowserError(Exception):
    """No usable browser; the message says what to do about it."""


def find_browser() -> str:
    """Give the path for Playwright's `executable_path`. This never installs anything."""
    if chosen := os.environ.get(SETTING):
        if path := shutil.which(chosen):
            return path
        raise NoBrowserError(f"{SETTING} must name a browser's program, got {chosen}")
    if path := _first_that_starts():
        return path
    raise NoBrowserError(
        f"found no Chromium or Chrome that starts; install one, or set {SETTING} to its path"
    )


def install_browser() -> None:
    """Try each way that the machine allows. A failure shows as `find_browser` finding nothing."""
    print("Installing Chromium for the page's tests.", file=sys.stderr)
    playwright = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    if shutil.which("apt-get") and os.geteuid() == 0:
        # apt goes first, as it brings the system libraries too, and works through a mirror.
        _run("apt-get", "-qq", "update")
        _run("apt-get", "-qq", "install", "--yes", "--no-install-recommends", "chromium")
        if _first_that_starts():
            return
        playwright.append("--with-deps")
    _run(*playwright)


def _first_that_starts() -> str | None:
    return next((path for path in _candidates() if shutil.which(path) and _starts(path)), None)


def _candidates() -> Iterator[str]:
    yield from filter(None, map(shutil.which, COMMANDS))
    for folder in (Path("/Applications"), Path.home() / "Applications"):
        for app in MAC_APPS:
            yield str(folder / f"{app}.app/Contents/MacOS/{app}")
    # On its own thread, because Playwright refuses to start inside a caller's running Playwright.
    with ThreadPoolExecutor() as pool:
        yield pool.submit(_playwright_browser).result()


def _playwright_browser() -> str:
    with sync_playwright() as playwright:
        return playwright.chromium.executable_path


def _starts(path: str) -> bool:
    """Ubuntu's chromium-browser may be a stub, and Playwright's may lack system libraries."""
    if os.name == "nt":  # There --version opens a window.
        return True
    try:
        subprocess.run([path, "--version"], capture_output=True, timeout=30, check=True)
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def _run(*command: str) -> None:
    # Standard output is kept for the browser's path.
    subprocess.call(
        command, stdout=sys.stderr, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    )


def main() -> None:
    if not os.environ.get(SETTING) and not _first_that_starts():
        install_browser()
    try:
        print(find_browser())
    except NoBrowserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
