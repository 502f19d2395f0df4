"""Save docs/report.png and docs/app.png from a finished study: `python scripts/picture_pages.py OUT GENE`."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright


def save(page: Page, name: str) -> None:
    page.screenshot(path=Path(__file__).parents[1] / "docs" / name)


def main(out: Path, gene: str) -> None:
    command = [sys.executable, "-m", "geneloom", "serve", "--out", out, "--port", "0"]
    with (
        sync_playwright() as playwright,
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
    ):
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"),
                args=["--disable-background-networking"],
                chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
            )
            page = browser.new_page(viewport={"width": 1280, "height": 1250})
            page.goto((out / "report.html").resolve().as_uri())
            page.locator("#prediction-table .row").nth(1).click()
            save(page, "report.png")
            page.goto(f"{server.stdout.readline().split()[-1]}genes/{gene}")
            page.locator("#evidence svg").wait_for()
            save(page, "app.png")
        finally:
            server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
