"""The stepper in a real JupyterLab, which these tests start on 127.0.0.1."""

import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

CELLS = [
    'from stepgrad import *\nsteps(Worksheet(example("lecture1")).output)',
    'x = Value(3.0, label="</script>")\ny = x * x\nsteps(y)',
]
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    """The server's folder, and a function from a notebook's name to its address."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1",
         "--port=0", f"--IdentityProvider.token={token}", "--expose-app-in-browser",
         "--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
         "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"],
        cwd=home, env=os.environ | {name: str(home / name) for name in folders},
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
    )  # fmt: skip
    try:
        deadline = time.monotonic() + 60
        while not (found := [f for f in home.glob("*/jpserver-*.json") if f.stat().st_size]):
            assert time.monotonic() < deadline and server.poll() is None, "JupyterLab did not start"
            time.sleep(0.2)
        port = json.loads(found[0].read_text())["port"]
        yield home, lambda name: f"http://127.0.0.1:{port}/lab/tree/{name}?reset&token={token}"
    finally:
        server.terminate()
        server.wait(30)


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1300, "height": 1700}), []
    local = ("http://127.0.0.1:", "data:", "about:", "blob:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    page.on("pageerror", lambda error: "srcdoc" in (error.stack or "") and faults.append(error))
    page.on(
        "console",
        lambda m: m.type == "error" and "srcdoc" in m.location["url"] and faults.append(m.text),
    )
    yield page
    page.close()
    assert faults == []


def command(page, name, args="{}"):
    page.evaluate(f"jupyterapp.commands.execute('{name}', {args}).then(() => null)")


def test_two_steppers_work_apart_keep_their_keys_and_survive_reopening(lab, page):
    home, address = lab
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, home / "two.ipynb")
    page.goto(address("two.ipynb"))
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
        timeout=90_000,
    )
    command(page, "notebook:run-all-cells")

    for _ in ("fresh", "reopened"):
        first, second = (page.frame_locator(f"iframe.stepgrad >> nth={i}") for i in (0, 1))
        expect(second.locator("#count")).to_have_text("0 / 4")
        expect(page.locator("iframe.stepgrad + img").first).to_be_hidden()
        first.locator("#next").click()
        for key in ("ArrowRight", "ArrowDown", "ArrowLeft", "a", "b"):  # a and b would add cells
            page.keyboard.press(key)
        expect(first.locator("#count")).to_have_text("2 / 24")
        page.keyboard.press("End")
        expect(first.locator("svg:visible")).to_contain_text("grad −0.0615")
        expect(second.locator("#count")).to_have_text("0 / 4")
        expect(second.locator("svg:visible")).to_contain_text("</script> = 3")
        expect(page.locator(".jp-Cell")).to_have_count(2)
        command(page, "docmanager:save")
        page.goto(address("two.ipynb"))

    expect(second.locator("#count")).to_have_text("0 / 4")
    command(page, "apputils:change-theme", "{theme: 'JupyterLab Dark'}")
    expect(first.locator("html")).to_have_class("dark")


def test_an_untrusted_notebook_shows_the_still_picture(lab, page):
    from stepgrad import Value, draw, explain, steps

    home, address = lab
    cells, x = [], Value(1.0)
    y = x.exp()
    for shown in (steps(y), draw(y), explain(y, x)):
        output = nbformat.v4.new_output("display_data", {"text/html": shown._repr_html_()})
        cells.append(nbformat.v4.new_code_cell("", outputs=[output]))
    notebook = nbformat.v4.new_notebook(cells=cells)
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, home / "untrusted.ipynb")
    page.goto(address("untrusted.ipynb"))
    images = page.locator(".jp-OutputArea img:visible")
    expect(images).to_have_count(2)
    assert images.evaluate_all("all => all.every(image => image.naturalWidth > 0)")
    assert page.locator(".jp-OutputArea iframe").count() == 0
    assert page.locator(".jp-OutputArea").last.inner_text().strip() == str(explain(y, x))
