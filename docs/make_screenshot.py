"""Take the picture of `play --web`: python docs/make_screenshot.py. It needs Chromium."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

PLAY = "-m chinchon_training play --web --no-browser --port 0 --rule num_players=3 --seed 11"
PLAY += " --against pretrained --hint pretrained"
DECISIONS = 6


def main() -> None:
    command = [sys.executable, *PLAY.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            take(re.findall(r"http\S+", server.stdout.readline())[0])  # type: ignore[union-attr]
        finally:
            server.terminate()


def take(link: str) -> None:
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1180, "height": 640})
        page.goto(link)
        page.fill("#name", "you")
        page.click("#deal")
        for decision in range(DECISIONS):
            if decision:
                page.click("#moves .advised")
            page.wait_for_function("() => frame?.state === 'decide' && !isBusy")
            page.click("#hint")
            page.wait_for_selector("#moves .advised")
        page.screenshot(path=Path(__file__).parent / "images" / "web.png", animations="disabled")


if __name__ == "__main__":
    main()
