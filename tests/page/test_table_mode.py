"""The Table mode, with a model whose answer depends on the last word of the row."""

import csv
import re
import subprocess
import sys

import pandas as pd
import pytest
from playwright.sync_api import expect

import tiny_models
from harness import DATA
from running import App

pytestmark = pytest.mark.slow


SCRIPT = {
    " cat": {" yes": 0.9, " no": 0.1},
    " world": {" yes": 0.2, " no": 0.8},
    " time": {" yes": 0.7, " no": 0.3},
}
PETS = "text,Label\nthe cat,Yes\na world,no\n=a time,no\n<b>a cat,no\nthe world,maybe\n"


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    return tiny_models.scripted_llama(tmp_path_factory.mktemp("table") / "pets.gguf", SCRIPT)


@pytest.fixture(scope="module")
def pets_app(model_file):
    with App("--threads", 1, model=model_file) as running:
        yield running.ready()
        assert not re.search("Traceback|Warning", running.output), running.output


@pytest.fixture
def user(visit, pets_app):
    user = visit(pets_app.url).ready()
    user.button("Table").click()
    user.rows = user.page.get_by_role("region", name="Rows").locator("tbody tr")
    user.report = user.page.get_by_role("region", name="Report")
    return user


def upload(user, *paths):
    with user.page.expect_file_chooser() as chooser:
        user.button("Upload a table…").click()
    chooser.value.set_files(paths)


def ask(user, path, text):
    path.write_text(text)
    upload(user, path)
    user.button("{text}").click()
    user.page.get_by_label("Answers", exact=True).fill("yes, no")
    user.button("Run").dblclick()


def test_a_table_is_run_judged_opened_and_downloaded(user, tmp_path):
    ask(user, tmp_path / "pets.csv", PETS)
    expect(user.report).to_contain_text("Accuracy is 50%: 2 of 4 rows")
    expect(user.report).to_contain_text('"maybe"')
    # The log loss is the mean of -ln of 0.9, 0.8, 0.3 and 0.1.
    expect(user.report.locator("tbody").first.locator("td")).to_have_text(
        ["Raw", "50%", "0.959", "0.675", "0.425"]
    )
    expect(user.report.locator(".js-plotly-plot")).to_have_count(3)
    expect(user.rows.nth(0)).to_contain_text("<b>a catnoyes90.0%")
    expect(user.rows.nth(1)).to_contain_text("=a timenoyes70.0%")
    user.button("confidence").click()
    expect(user.rows.nth(0)).to_contain_text("=a time")

    user.rows.nth(0).dblclick()
    expect(user.conversation).to_contain_text("=a time")
    user.idle().tokens.first.click()
    expect(user.figure("Probability")).to_have_text("70.0%")
    user.page.go_back()
    user.page.get_by_label("Target").fill("150")
    user.page.get_by_label("Calibrate").check()
    expect(user.page.get_by_text("The target must be")).to_be_visible()
    expect(user.button("calibrated answer")).to_be_visible()
    user.page.reload()
    expect(user.page.get_by_label("Calibrate")).to_be_checked()
    expect(user.button("calibrated answer")).to_be_visible()
    user.page.get_by_label("Calibrate").uncheck()
    expect(user.button("calibrated answer")).to_be_hidden()
    expect(user.rows).to_have_count(5)
    expect(user.button("Run")).to_be_disabled()

    with user.page.expect_download() as download:
        user.button("Download CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert [row["answer"] for row in rows] == ["yes", "no", "yes", "yes", "no"]
    assert rows[2]["text"] == "'=a time"
    expect(user.notice).to_contain_text("has an apostrophe in front")

    user.page.get_by_label("Prompt", exact=True).fill("So: {text}")
    user.button("Run").click()
    expect(user.button("Run")).to_be_disabled()
    expect(user.report).to_contain_text("Accuracy")
    user.page.get_by_role("link", name="Tables").click()
    expect(user.page.get_by_role("link", name="pets.csv")).to_have_count(2)


def test_a_run_is_stopped_and_resumed_after_a_reload(user, tmp_path):
    ask(user, tmp_path / "long.csv", "text\n" + "the cat\na world\n" * 750)
    status = user.page.locator("[data-ref=sheetStatus]")
    expect(user.rows.first).to_contain_text("%")
    user.page.locator("[data-ref=sheetStop]").dblclick()
    expect(status).to_contain_text("Stopped after")
    user.page.reload()
    user.button("Resume").click()
    expect(user.report).to_contain_text('"yes" 750, "no" 750', timeout=120_000)


def test_the_command_s_results_open_with_their_prompt(user, model_file, tmp_path):
    (tmp_path / "in.csv").write_text(PETS)
    flags = ["--prompt", "Pet? {text}", "--choices", " yes", " no", "--output", "out.csv"]
    main = "from otherwords_ui.main import main; main()"
    command = [sys.executable, "-c", main, "batch", "in.csv", "--model", model_file]
    subprocess.run([*command, *flags], cwd=tmp_path, check=True, capture_output=True)
    upload(user, tmp_path / "out.csv", tmp_path / "out.csv.resume")
    user.page.get_by_label("Right answers").select_option("Label")
    expect(user.report).to_contain_text("2 of 4 rows")
    user.button("Line 4, wrong").click()
    expect(user.conversation).to_contain_text("Pet? =a time")


def test_a_schema_fills_columns_and_downloads_as_xlsx(user, tmp_path):
    (tmp_path / "fields.csv").write_text(PETS)
    upload(user, tmp_path / "fields.csv")
    user.button("{text}").click()
    user.button("JSON Schema").click()
    schema = '{"type": "object", "properties": {"pet": {"type": "boolean"}}, "required": ["pet"]}'
    user.page.get_by_label("JSON Schema").fill(schema.replace(" ", "") + " " * 400)
    expect(user.page.locator("[data-ref=sheetStop]")).to_be_in_viewport(ratio=1)
    user.button("Run").click()
    expect(user.page.get_by_text("5 rows, answered by")).to_be_visible()
    with user.page.expect_download() as download:
        user.button("Download xlsx").click()
    frame = pd.read_excel(download.value.path(), engine="openpyxl")
    assert (frame["text"][2], frame["pet"].dtype) == ("=a time", bool)
    user.button("Line 2").click()
    expect(user.conversation).to_contain_text('"pet"')
    expect(user.idle().view("Fields")).to_contain_text("%")


def test_a_raw_reply_is_written_with_folded_settings_and_a_text_is_scored(user, tmp_path):
    (tmp_path / "raw.txt").write_text(PETS)
    upload(user, tmp_path / "raw.txt")
    user.button("Free text").click()
    user.button("{text}").click()
    user.page.get_by_text("More settings").click()
    form = user.page.locator("[data-ref=sheetForm]")
    form.get_by_label("Raw prompt").check()
    form.get_by_label("Length", exact=True).fill("a few")
    user.button("Run").click()
    expect(form.get_by_role("alert")).to_contain_text("Length must be")
    form.get_by_label("Length", exact=True).fill("1")
    user.page.reload()
    expect(form.locator("summary")).to_have_text("More settings Raw promptLength 1")
    user.button("Run").click()
    expect(user.rows.filter(has_text="a world")).to_contain_text("3a worldno nolength1")
    expect(user.button("Run")).to_be_disabled()

    form.get_by_role("button", name="Scor").click()
    user.page.get_by_label("Prompt", exact=True).fill("")
    user.page.get_by_label("Text to score").fill("{text} yes")
    user.button("Run").click()
    user.button("perplexity").click()
    user.button("Line 2").click()
    user.idle().tokens.last.click()
    expect(user.figure("Probability")).to_have_text("90.0%")


def test_minimal_pairs_are_tested_and_then_scored_by_word(user, tmp_path):
    (tmp_path / "pairs.csv").write_text("text,good,bad\nthe cat,yes,no\na world,yes,no\n")
    upload(user, tmp_path / "pairs.csv")
    user.button("Scoring").click()
    user.page.get_by_label("Prompt", exact=True).fill("{text}")
    user.page.get_by_label("Text to score").click()
    user.button("{good}").click()
    user.button("Compare a variant").click()
    user.button("{bad}").click()
    user.button("Run").click()
    expect(user.report).to_contain_text('"{good}" is likelier than "{bad}" in 1 of 2 rows')
    user.page.reload()
    expect(user.page.get_by_label("Text to score").last).to_have_value("{bad}")
    expect(user.button("Run")).to_be_disabled()
    user.button("Line 3").click()
    user.idle().tokens.last.click()
    expect(user.figure("Probability")).to_have_text("20.0%")

    user.page.go_back()
    user.button("Remove variant 2").click()
    user.page.get_by_label("Prompt", exact=True).fill("")
    user.page.get_by_label("Text to score").fill("{text} {good}")
    user.page.get_by_label("Figures for each").select_option("word")
    user.button("Run").click()
    expect(user.rows).to_have_count(6)
    user.button("word").click()
    expect(user.rows.first).to_contain_text("3a worldyes0a")
    with user.page.expect_download() as download:
        user.button("Download CSV").click()
    assert list(pd.read_csv(download.value.path())["word_index"]) == [0, 1, 2] * 2


def test_two_variants_are_compared_and_a_broken_row_leads_to_why(user, browser, tmp_path):
    rows = ["old,new,expected", "the cat,<b>a world,yes", "a world,a time,yes", "a time,a cat,yes"]
    (tmp_path / "change.csv").write_text("\n".join([*rows, "a world,the cat,yes"]))
    upload(user, tmp_path / "change.csv")
    user.button("Free text").click()
    user.button("{old}").click()
    user.page.get_by_text("More settings").click()
    user.page.locator("[data-ref=sheetForm]").get_by_label("Length", exact=True).fill("1")
    user.button("Compare a variant").click()
    second = user.page.get_by_role("group", name="Variant 2")
    second.get_by_label("Prompt", exact=True).fill("{new}")
    second.get_by_label("Name").fill("Mine")
    user.button("Run").dblclick()
    expect(user.report).to_contain_text("It fixed 2 and broke 1. The difference could be chance")
    expect(user.button("Line 3, wrong")).to_be_visible()
    second.get_by_label("Name").fill("Mine again")
    user.button("Run").click()
    expect(user.report).to_contain_text("Mine again may be better")
    expect(user.button("Run")).to_be_disabled()
    with user.page.expect_download() as download:
        user.button("Save report").click()
    download.value.save_as(tmp_path / "report.html")

    def open_broken(page):
        page.locator("[data-group=broke] .ow-case > summary").click()
        sides = page.locator("[data-group=broke]").get_by_role("group", name=re.compile("1|Mine"))
        expect(sides).to_contain_text(["✓ right yes90.0%", "✕ wrong no80.0%"])
        expect(page.locator("[data-group=broke]")).to_contain_text("<b>a world")
        return sides

    with browser.new_context(offline=True) as context:
        (saved := context.new_page()).goto((tmp_path / "report.html").as_uri())
        open_broken(saved)
        assert saved.page_errors() == saved.console_messages() == []
    open_broken(user.page).last.get_by_role("button", name="Why?").dblclick()
    expect(user.conversation).to_contain_text("<b>a world")
    expect(user.page.get_by_role("region", name="Why", exact=True)).to_contain_text("world")


def test_a_variant_asks_another_model(user, tmp_path):
    other = tiny_models.scripted_llama(
        tmp_path / "contrary.gguf", SCRIPT | {" cat": {" no": 0.6, " yes": 0.4}}
    )
    ask(user, tmp_path / "models.csv", PETS)
    expect(user.report).to_contain_text("Accuracy")
    user.button("Compare a variant").click()
    model = user.page.get_by_role("group", name="Variant 2").get_by_label("Model")
    model.fill(str(tmp_path / "missing.gguf"))
    user.button("Run").click()
    expect(user.page.get_by_role("alert").filter(visible=True)).to_contain_text("missing.gguf")
    model.fill(str(other))
    user.button("Run").click()
    expect(user.report).to_contain_text("It fixed 1 and broke 1")
    user.report.locator("[data-group=broke] .ow-case > summary").click()
    user.button("Why?").last.click()
    expect(user.notice).to_contain_text("contrary.gguf, and these figures are")


def test_a_file_that_is_opened_from_here_shows_or_else_its_error(user, tmp_path):
    (tmp_path / "bad.json").write_text("{")
    user.button("Explorations").click()
    user.choose_file("Open a file…", tmp_path / "bad.json")
    expect(user.notice).to_be_visible()
    user.open_file(DATA / "exploration-2.json")
    expect(user.tokens.first).to_be_visible()


def test_a_bad_file_and_a_bad_prompt_are_explained(user, tmp_path):
    (tmp_path / "empty.csv").write_text("text\n")
    upload(user, tmp_path / "empty.csv")
    expect(user.page.get_by_role("alert").filter(visible=True)).to_contain_text("no rows")
    ask(user, tmp_path / "fine.csv", PETS)
    expect(user.report).to_contain_text("Accuracy")
    user.page.get_by_label("Prompt", exact=True).fill("{txet}")
    user.button("Run").click()
    expect(user.page.get_by_role("alert").filter(visible=True)).to_contain_text("no column 'txet'")
    expect(user.rows).to_have_count(5)


def test_a_variant_has_examples(user, tmp_path):
    ask(user, tmp_path / "examples.csv", PETS)
    expect(user.report).to_contain_text("2 of 4 rows")
    user.button("Compare a variant").click()
    user.page.get_by_role("group", name="Variant 2").get_by_label("Examples").fill("2")
    user.button("Run").dblclick()
    expect(user.report).to_contain_text("0-shot")
    expect(user.rows.last).to_contain_text("this row is an example")
