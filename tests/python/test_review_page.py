"""The review page, driven in headless Chromium: decide, save, apply, check."""

import json
import os
import shutil
import socket
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from support import folder_contents, load_yaml, mdconvert, parse_model, save_model


@pytest.fixture(scope="module")
def localhost():
    """Selenium reaches its driver by that name, and a minimal system has no /etc/hosts."""
    resolve = socket.getaddrinfo

    def resolve_with_localhost(host, *arguments, **options):
        return resolve("127.0.0.1" if host == "localhost" else host, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", resolve_with_localhost)
        yield


@pytest.fixture(scope="module")
def browser(localhost):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in ["--headless", "--no-sandbox", "--disable-dev-shm-usage"]:
        options.add_argument(argument)
    options.add_argument("--remote-debugging-pipe")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.add_argument("--window-size=1280,900")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        yield driver


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, **options):
        mdconvert("review", "m.yaml", "--html", "m.html", **options)
        downloads = {"behavior": "allow", "downloadPath": str(Path.cwd())}
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
        self.browser.get(Path("m.html").resolve().as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def press(self, keys):
        webdriver.ActionChains(self.browser).send_keys(keys).perform()

    def apply_saved(self):
        saved = Path("m.decisions.json")
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: saved.exists() and saved.read_bytes())
        mdconvert("review", "m.yaml", "--decisions", saved)
        decisions = json.loads(saved.read_text())["decisions"]
        saved.unlink()
        return decisions


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []


def convert_gelus(divisors, name=lambda layer, role: f"/layer.{layer}/act/{role}", x="x0"):
    steps = [
        f"d{i} = Div(x{i}, root{i}) e{i} = Erf(d{i}) a{i} = Add(e{i}, one)"
        f" m{i} = Mul(x{i}, a{i}) x{i + 1} = Mul(m{i}, half)"
        for i in range(len(divisors))
    ]
    model = parse_model(
        f"g (float[N, 8] x0) => (float[N, 8] x{len(steps)}) {{{' '.join(steps)}}}",
        opset=17,
        one=np.float32(1),
        half=np.float32(0.5),
        **{f"root{i}": np.float32(divisor) for i, divisor in enumerate(divisors)},
    )
    for i, node in enumerate(model.graph.node):
        node.name = name(i // 5, f"{node.op_type}_{i % 5}")
        node.input[:] = [x if value == "x0" else value for value in node.input]
    model.graph.input[0].name = x
    mdconvert(save_model(model), "-o", "m.yaml")


def lifts():
    rewrites = load_yaml("m.yaml")["rewrites"]
    found = [rewrite for rewrite in rewrites if rewrite["rule"].startswith("lift.")]
    return sorted(found, key=lambda rewrite: rewrite["replaced"][-1])


def test_decide_by_key_save_apply_and_check(page):
    convert_gelus([1.414, 1.413, 1.414, 2**0.5])
    mdconvert("review", "m.yaml", "--check", status=3)
    page.open()
    assert page.find("#counts").text == "0 accepted · 0 rejected · 3 pending"
    assert "1.413" in page.find("#rewrite-detail").text  # The largest error comes first.
    page.find("#reviewer").send_keys("Ada\n")
    page.press("ctoo coarse\nr")
    assert page.find("#accept").text == "Accept all 2"
    page.press("as")
    assert len(page.apply_saved()) == 3
    mdconvert("review", "m.yaml", "--check")
    assert [lift["status"] for lift in lifts()] == ["accepted", "rejected", "accepted", "applied"]
    assert (lifts()[1]["reviewer"], lifts()[1]["comment"]) == ("Ada", "too coarse")
    assert [node["op"] for node in load_yaml("m.yaml")["graph"]["nodes"]].count("nn.Gelu") == 3


def test_decide_by_click_within_a_group_without_the_weights(page):
    convert_gelus([1.414] * 3)
    Path("m.weights.safetensors").unlink()
    page.open()
    page.find(".row .twist").click()
    page.find("#rewrite-list .row:nth-child(2)").click()
    page.find("#reject").click()
    page.find("#accept").click()
    page.find("#rewrite-list .row:nth-child(2)").click()
    page.find("#undo").click()
    assert page.texts("#rewrite-list .badge")[:4] == ["mixed", "pending", "accepted", "pending"]
    page.find("#save").click()
    page.apply_saved()
    assert [lift["status"] for lift in lifts()] == ["pending", "accepted", "pending"]


def test_a_comment_alone_is_saved_and_decides_nothing(page):
    convert_gelus([1.414, 2**0.5])
    page.open()
    page.press("cask Bo\njcfine\ns")
    page.apply_saved()
    assert [(lift["status"], lift["comment"]) for lift in lifts()] == [
        ("pending", "ask Bo"),
        ("applied", "fine"),
    ]


def test_an_edit_after_acceptance_is_asked_about_again(page):
    convert_gelus([1.414])
    mdconvert("review", "m.yaml", "--accept", lifts()[0]["id"])
    text = Path("m.yaml").read_text()
    Path("m.yaml").write_text(text.replace("op: nn.Gelu", "op: nn.Mish"))
    page.open()
    assert "edited" in page.find(".warning").text
    page.press("as")
    page.apply_saved()
    mdconvert("review", "m.yaml", "--check")


def test_both_sides_are_drawn_and_are_text_without_graphviz(page):
    convert_gelus([1.414])
    page.open()
    operators = page.texts("svg.before .operator text:not(.detail)")
    assert sorted(operators) == ["Add", "Div", "Erf", "Mul", "Mul"]
    assert sorted(page.texts("svg.before .value text:not(.detail)")) == ["0.5", "1", "1.414", "x0"]
    assert page.texts("svg.after text:not(.detail)") == ["nn.Gelu", "x0"]
    page.open(env={**os.environ, "PATH": str(Path.cwd())})
    assert page.texts("svg") == []
    before, after = page.texts("#rewrite-detail pre")
    assert before == lifts()[0]["was"] and after.startswith("nn.Gelu(x0")


def test_names_stay_text(page):
    markup = "</script><b id=bold>&amp; (a, b)"
    convert_gelus([1.414], lambda layer, role: f"{markup}\u202e\x1b{role}", x=markup)
    page.open()
    assert f"{markup}\nfloat32[N, 8]" in page.texts("svg.before title")
    page.find("#rewrite-detail .card .link").click()
    title = page.find("#node-detail h2").text
    assert title.startswith(markup) and "\\x1b" in title and "\u202e" not in title
    assert page.texts("#bold") == []


def test_ten_thousand_nodes_make_only_the_rows_in_sight(page):
    steps = " ".join(f"x{i + 1} = Sin(x{i})" for i in range(10_000))
    model = parse_model(f"g (float[2] x0) => (float[2] x10000) {{{steps}}}")
    for i, node in enumerate(model.graph.node):
        node.name = f"/block.{i // 100}/sin_{i}"
    mdconvert(save_model(model), "-o", "m.yaml")
    page.open()
    page.press("g")
    assert page.texts("#node-list .text")[:2] == ["block.0", "block.1"]
    page.press("/sin_")
    assert 10 < len(page.texts("#node-list .row")) < 50
    page.press("9876\nj")
    assert page.texts("#node-list .text") == ["block.98", "sin_9876"]
    page.find("#node-detail .link").click()
    assert page.find("#node-detail h2").text == "/block.98/sin_9875"


def test_filters(page):
    convert_gelus([1.414, 1.413, 2**0.5])
    page.open()
    page.press("/layer.1 gelu\n")
    assert len(page.texts("#rewrite-list .row")) == 1
    page.find("#risk").send_keys("low")
    assert page.find("#rewrite-detail").text == "No rewrite matches."


def test_light_and_dark(page):
    convert_gelus([1.414])
    page.open()
    for scheme, is_dark in [("dark", True), ("light", False)]:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        ink, ground = (
            int(page.find("body").value_of_css_property(name).split(",")[1])
            for name in ("color", "background-color")
        )
        assert (ink - ground if is_dark else ground - ink) > 150


@pytest.mark.parametrize("name", ["m.yaml", "m.weights.safetensors", "absent/m.html"])
def test_the_page_never_takes_the_place_of_the_model(name):
    convert_gelus([1.414])
    before = folder_contents(Path())
    assert name in mdconvert("review", "m.yaml", "--html", name, status=1).stderr
    assert folder_contents(Path()) == before
