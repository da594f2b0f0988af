"""The report in a real browser, an answer's picture, and the exports."""

import csv
import json
import shutil

import numpy as np
import open3d
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from support import require
from visits import BACKPACK, CHAIR, visit

from s_agent_ros.cli.main import main

HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"> {{ 7*7 }} é"
DISTANCE = "How far is the chair from the backpack?"
DIRECTION = "Standing at the chair and facing the backpack, is the sink to my left or right?"


def run(*arguments):
    with pytest.raises(SystemExit):
        main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def room(tmp_path_factory, vocabulary):
    path = tmp_path_factory.mktemp("report") / "room.db"
    visit(path, vocabulary, 0, CHAIR, BACKPACK)
    run("ask", "--map", path, "Where is the backpack?")
    visit(path, vocabulary, 1, CHAIR, BACKPACK.moved(0, -1.3))
    boxes = [
        {"class": "sink", "center_3d": [0, 2, 0.9], "extent": [0.5, 0.5, 0.2]},
        {"class": HOSTILE, "object_id": HOSTILE, "center_3d": [2, 2, 0], "extent": [0.5] * 3},
        {"class": "=cmd|' /C calc'!A0", "center_3d": [-2, -2, 0], "extent": [0, 0, 0]},
    ]
    path.with_name("list.json").write_text(json.dumps({"objects": boxes}))
    run("import", path.with_name("list.json"), "--map", path)
    for question in (DISTANCE, DIRECTION, HOSTILE):
        run("ask", "--map", path, question)
    run("report", "--map", path)
    return path


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    require(chromium, "needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, room):
    """The open report. A test fails if the page raises an error or fetches anything."""
    page, complaints = browser.new_page(offline=True), []

    def on_request(request):
        if not request.url.startswith(("data:", "file:")):
            complaints.append(request.url)

    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", on_request)
    page.goto(room.with_suffix(".html").as_uri())
    yield page
    page.close()
    assert complaints == []


def open_question(page, text):
    page.get_by_role("button", name="Questions").click()
    page.locator("#questions summary", has_text=text).click()
    return page.locator("details[open]")


def test_a_click_on_the_map_shows_the_object(page):
    page.locator('.object[data-object="backpack_1"] polygon').click()
    entry = page.locator("details[open]")
    for text in ("backpack_1", "tracked", "0.45 m", "backpack_1 moved 1.3"):
        expect(entry).to_contain_text(text)
    widths = entry.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) == 3
    assert min(widths) > 0
    page.locator("#objects summary", has_text="chair_1").click()
    expect(page.locator(".object.selected")).to_have_attribute("data-object", "chair_1")


def test_an_answer_is_drawn_between_its_objects(page):
    entry = open_question(page, DISTANCE)
    expect(entry.locator("li").last).to_contain_text("measure")
    expect(page.locator(".object.selected")).to_have_count(2)
    caption = page.locator(".evidence.selected .caption")
    expect(caption).to_be_visible()
    amount, unit = caption.text_content().split()
    assert (float(amount), unit) == (pytest.approx(0.96, abs=0.05), "m")
    chair, line, backpack = (
        page.locator(selector).bounding_box()
        for selector in (
            ".object[data-object=chair_1]",
            ".selected .measured",
            ".object[data-object=backpack_1]",
        )
    )
    assert line["x"] == pytest.approx(chair["x"] + chair["width"], abs=15)
    assert line["x"] + line["width"] == pytest.approx(backpack["x"], abs=15)
    assert backpack["y"] > chair["y"]


def test_a_direction_shows_the_observer_and_an_old_answer_says_so(page):
    open_question(page, DIRECTION)
    expect(page.locator(".evidence.selected .side")).to_have_text(["front", "left"])
    expect(open_question(page, "Where is the backpack?")).to_contain_text("The map has changed")


def test_labels_and_questions_stay_text(page):
    page.locator(".object", has_text="onerror").locator("polygon").click()
    expect(page.locator("details[open] summary b")).to_have_text(HOSTILE)
    expect(open_question(page, "onerror").locator("summary b")).to_have_text(HOSTILE)
    assert (page.title(), page.locator("script").count()) == ("room.db · S-Agent", 1)


def test_zooming_and_filtering(page):
    chair = page.locator(".object[data-object=chair_1] polygon")
    before = chair.bounding_box()["width"]
    chair.hover()
    page.mouse.wheel(0, -800)
    page.wait_for_function(
        "([shape, width]) => shape.getBoundingClientRect().width > 2 * width",
        arg=[chair.element_handle(), before],
    )
    page.get_by_label("Filter").fill("sink")
    expect(page.locator("#objects summary:visible")).to_have_count(1)


def test_an_empty_map_has_a_report(s_agent, tmp_path):
    (tmp_path / "list.json").write_text('{"objects": []}')
    s_agent("import", tmp_path / "list.json", "--map", tmp_path / "map.db")
    assert s_agent("report", "--map", tmp_path / "map.db").status == 0
    assert "No object is confirmed" in (tmp_path / "map.html").read_text()


def test_an_answer_s_picture(s_agent, room, tmp_path):
    def highlighted(question):
        s_agent(
            "ask", "--map", shutil.copy(room, tmp_path), question, "--picture", tmp_path / "a.png"
        )
        return (
            (np.array(Image.open(tmp_path / "a.png"))[..., :3] == (214, 0, 126)).all(axis=2).sum()
        )

    assert highlighted(DISTANCE) > 500
    assert highlighted("What is $x^{$ worth?") == 0


def test_the_exports(s_agent, room, tmp_path):
    table, cloud = tmp_path / "objects.csv", tmp_path / "objects.ply"
    assert s_agent("objects", "--map", room, "--csv", table, "--ply", cloud).status == 0
    rows = list(csv.DictReader(table.read_text("utf-8").splitlines()))
    assert [row["class"] for row in rows] == [
        HOSTILE,
        "'=cmd|' /C calc'!A0",
        "backpack",
        "chair",
        "sink",
    ]
    assert 0.6 <= float(rows[3]["probability"]) <= 1
    assert float(rows[3]["extent_z"]) == pytest.approx(0.8, abs=0.03)
    points = open3d.t.io.read_point_cloud(str(cloud)).point
    is_chair = (points["object"].numpy() == 3) & (points["is_edge"].numpy() == 0)
    surface = points.positions.numpy()[is_chair.ravel()]
    np.testing.assert_allclose([surface.min(0), surface.max(0)], CHAIR[1:3], atol=0.08)


@pytest.mark.parametrize(
    "command",
    ["report --out", "objects --csv", "objects --ply", "objects --picture", "ask Hi --picture"],
)
def test_no_output_replaces_the_map(s_agent, room, command):
    before = room.read_bytes()
    status, _, err = s_agent(*command.split(), room, "--map", room)
    assert (status, "must end in" in err, room.read_bytes() == before) == (2, True, True)
