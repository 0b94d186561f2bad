"""The main journey in Firefox: python -m benchmarks.firefox [FOLDER_FOR_SCREENSHOTS]

It needs Firefox and geckodriver on the PATH.
"""

import csv
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from testkit.harness import Server

TAGS = 10
FIND = """const [selector, text] = arguments;
const hosts = document.querySelectorAll("[data-testid^=stBidiComponent]");
return [document, ...Array.from(hosts, (each) => each.shadowRoot ?? each)]
    .flatMap((root) => [...root.querySelectorAll(selector)])
    .find((each) => each.checkVisibility() && each.textContent.includes(text));"""


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or shutil.which("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def journey(driver, server, downloads, shots):
    def find(selector, text=""):
        return WebDriverWait(driver, 120).until(
            lambda _: driver.execute_script(FIND, selector, text)
        )

    def click(selector, text):
        find(selector, text)
        time.sleep(1)
        find(selector, text).click()

    def shoot(name):
        time.sleep(1)
        driver.save_screenshot(shots / f"firefox-{name}.png")

    driver.set_window_size(1366, 850)
    driver.get(server.url)
    find(".preview")
    shoot("start")
    click("button", "sample catalogue")
    click("button", "Next: train")
    marker, slider = ".mark-rule.role-mark line", find("input#rate")
    before = find(marker).rect["x"], find(".cut").text
    drag = ActionChains(driver).move_to_element_with_offset(slider, -0.3 * slider.rect["width"], 0)
    drag.click_and_hold().move_by_offset(slider.rect["width"] / 5, 0).pause(0.5).perform()
    assert find(marker).rect["x"] > before[0], "the marker did not follow the slider"
    assert find(".cut").text != before[1], "the items at the cut did not follow the slider"
    automatic, review = (int(find(".benefit p", n).text.split()[0]) for n in ("done", "check"))
    ActionChains(driver).release().perform()
    shoot("trade-off")

    click("button", f"Send {review} items")
    find("[data-row]")
    shoot("tag")
    for n in range(1, TAGS + 1):
        ActionChains(driver).send_keys("0", "1", Keys.ENTER).perform()
        find(".progress", f"{n} of {review}")
    find(".saved", "All saved")
    server.kill()
    server.start()
    driver.refresh()
    find(".progress", f"{TAGS} of {review}")

    click("a", "Browse")
    click(".entry", "")
    find("dialog [data-row]")
    shoot("browse")
    ActionChains(driver).send_keys(Keys.ESCAPE).perform()
    click("a", "Export")
    find(".outcome", f"{automatic} done for you")
    click("button", "Export")
    click("a.download", "Download")
    shoot("export")
    path = WebDriverWait(driver, 30).until(lambda _: next(downloads.glob("*.csv"), None))
    with path.open(encoding="utf-8-sig", newline="") as file:
        statuses = Counter(row["status"] for row in csv.DictReader(file))
    expected = {"automatic": automatic, "review": review - TAGS, "tagged": TAGS}
    assert {name: statuses[name] for name in expected} == expected, statuses
    print(f"Firefox {driver.capabilities['browserVersion']}: the export holds {dict(statuses)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Server(folder / "home") as server, firefox(folder) as driver:
            journey(driver, server, folder, Path(sys.argv[1]) if sys.argv[1:] else folder)
