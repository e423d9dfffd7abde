"""Large explorations: packed in memory, and sent to a page a frame at a time."""

import asyncio
import contextlib
import json
import pickle
import random
import shutil
from dataclasses import replace

import pytest

from explorations.growing import whole
from explorations.test_library import SAMPLE_ID, opened, read_afresh, sample, write_sample
from harness import DATA
from large import large_exploration
from otherwords.explorations import packed
from otherwords.explorations.files import exchange
from otherwords.explorations.files.lessons import Lessons
from otherwords.explorations.nodes import ROOT, Passage, TokenNode
from otherwords.explorations.outline import outline
from otherwords.records import Ending, Record
from otherwords_ui.web import frames as frames_module
from otherwords_ui.web.frames import Frames
from page_socket import PageSocket, Refused, read_frame
from running import App


def tokens(exploration):
    return [node for node in exploration.nodes.values() if isinstance(node, TokenNode)]


def test_a_packed_exploration_is_the_same_one_and_its_changes_are_saved(tmp_path):
    plain = large_exploration([700, 400], alternatives=3)

    async def use():
        async with opened(tmp_path) as library:
            kept = library.adopt(plain.copy(), "", save=True)
        read = await read_afresh(tmp_path, kept.id)
        for each in (kept, read):
            assert not any(map(packed.is_loose, tokens(each)))
            assert whole(each) == whole(plain)
        assert json.loads(exchange.to_json(read)) == json.loads(exchange.to_json(plain))
        assert exchange.to_csv(read, read.shown) == exchange.to_csv(plain, plain.shown)
        record, original = tokens(read)[0].record, tokens(plain)[0].record
        for copied in (replace(record), pickle.loads(pickle.dumps(record))):
            assert (type(copied), copied, hash(copied)) == (Record, original, hash(record))
        async with opened(tmp_path) as library:
            for each in (plain, await library.open(kept.id, "")):
                each.end(tokens(each)[5], Ending("cancelled"))
                each.restore(each.remove(tokens(each)[1]))
                each.remove(tokens(each)[-300])
            library.note_shown(each, plain.shown)
        assert whole(await read_afresh(tmp_path, kept.id)) == whole(plain)

    asyncio.run(use())


def test_the_first_versions_rows_can_go_to_the_page_as_they_stand(tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "WORTH_PACKING", 0)
    write_sample(tmp_path)
    read = tokens(asyncio.run(read_afresh(tmp_path, SAMPLE_ID)))
    assert any(isinstance(each.record, packed.PackedRecord) for each in read)
    written = [json.loads(packed.row_of(each)[1]) for each in tokens(sample())]
    assert [json.loads(packed.row_of(each)[1]) for each in read] == written


def test_a_snapshot_and_a_lessons_copy_do_not_change_with_the_original(tmp_path):
    (tmp_path / "a.json").write_text(exchange.to_json(large_exploration([5, 5], 1)), "utf-8")
    shelf = Lessons([tmp_path])
    first = shelf.open("a")
    still, before = first.snapshot(), outline(first)
    first.end(tokens(first)[0], Ending("cancelled"))
    first.remove(tokens(first)[1])
    assert outline(still) == before != outline(first)
    assert whole(shelf.open("a")) == whole(large_exploration([5, 5], 1))


def test_a_snapshot_s_text_stands_still_whichever_way_it_is_walked():
    text = large_exploration([3], 1, mode="complete")
    tip = tokens(text)[-1]
    text.set_rest(tip, rest := (Passage(" and more"),))
    still = text.snapshot()
    text.set_rest(tip, ())
    ways = still.nodes[tip.id], still.children(tip.parent)[0], still.path_through(ROOT)[-1]
    assert [each.rest for each in ways] == [rest] * 3


class Page:
    """Stands in the place of a socket, and keeps a tree as the page does."""

    def __init__(self):
        self.frames, self.sizes, self.nodes, self.runs, self.awaited = [], [], {}, set(), set()
        self.sender = Frames(self)

    async def send_text(self, data):
        self.frames.append(frame := read_frame(data))
        self.sizes.append(len(json.dumps(frame)))
        gone = set(frame.get("removed", []))
        for node in sorted(self.nodes):
            if node in gone or self.nodes[node]["parent"] in gone:
                gone.add(self.nodes.pop(node)["id"])
        for parts in (frame.get("snapshot", frame), frame.get("rest", {})):
            self.runs |= {run["id"] for run in parts.get("runs", [])}
            for node in parts.get("nodes", []):
                assert not node["parent"] or node["parent"] in self.nodes
                assert node["kind"] != "token" or node["run"] in self.runs
                self.nodes[node["id"]] = node
                self.awaited.discard(node["parent"])
        self.awaited |= set(frame.get("arriving", {}).get("awaited", []))

    send_bytes = send_text

    async def settle(self, confirm=False):
        if confirm:
            for frame in self.frames:
                self.sender.confirm(frame["number"])
        count = None
        while count != len(self.frames):
            count = len(self.frames)
            for _ in range(4):
                await asyncio.sleep(0)
        assert not self.task.done(), self.task.exception()


@contextlib.asynccontextmanager
async def showing(exploration):
    page = Page()
    page.sender.snapshot(exploration)
    exploration.watchers.append(page.sender.change)
    page.task = asyncio.create_task(page.sender.send_forever())
    await page.settle()
    yield page
    page.task.cancel()


@pytest.fixture
def small_frames(monkeypatch):
    for name, size in {"FRAME_BYTES": 4000, "_BULK_WINDOW": 6000, "_UPDATE_WINDOW": 20_000}.items():
        monkeypatch.setattr(frames_module, name, size)


@pytest.mark.parametrize("seed", range(12))
def test_whatever_happens_meanwhile_the_page_ends_with_the_same_tree(small_frames, seed):
    draw, exploration = random.Random(seed), large_exploration([60, 60, 60, 60], alternatives=2)
    deleted, record = [], tokens(exploration)[0].record

    def act(page):
        node = draw.choice(tokens(exploration) or [exploration.nodes[3]])
        match draw.choice(["grow", "grow", "end", "show", "delete", "undo"]):
            case "grow":
                run = exploration.add_run("another", None)
                for _ in range(draw.choice([1, 80])):
                    place = {"id": exploration.new_id(), "parent": node.id, "run": run.id}
                    node = exploration.add(
                        TokenNode(**place, record=replace(record, id=place["id"]))
                    )
            case "end":
                exploration.end(node, Ending("cancelled"))
            case "show":
                page.sender.hurry(node.id)
            case "delete" if isinstance(node, TokenNode):
                deleted.append(exploration.remove(node))
            case "undo" if deleted:
                exploration.restore(deleted.pop())

    async def use():
        async with showing(exploration) as page:
            for _ in range(40):
                act(page)
                if draw.random() < 0.7:
                    await page.settle(confirm=draw.random() < 0.4)
            await page.settle(confirm=True)
            while "arriving" in page.frames[-1]:
                await page.settle(confirm=True)
        expected = [json.loads(packed.row_of(each)[1]) for each in tokens(exploration)]
        assert {n["id"]: n for n in page.nodes.values() if n["kind"] == "token"} == {
            node["id"]: node for node in expected
        }
        assert max(page.sizes) < 4 * 4000

    asyncio.run(use())


def test_the_shown_path_comes_first_with_true_counts_and_news_overtakes_the_rest(small_frames):
    exploration = large_exploration([200, 200, 40], alternatives=2)
    path = exploration.path_through(exploration.shown)

    async def use():
        async with showing(exploration) as page:
            while exploration.shown not in page.nodes:
                for node in page.nodes.keys() - page.awaited:
                    assert all(each.id in page.nodes for each in exploration.children(node))
                assert page.awaited & {node.id for node in path} == {
                    max(node.id for node in path if node.id in page.nodes)
                }
                await page.settle(confirm=True)
            assert len(page.nodes) < 2 * len(path)
            sent = len(page.frames)
            page.sender.add(answers=[{"key": 1, "result": "é" * 50_000}])
            page.sender.add(answers=[{"key": 2, "result": "short"}])
            await page.settle()
            assert [frame["answers"] for frame in page.frames[sent:]] == [
                [{"key": 2, "result": "short"}]
            ]
            for key in range(3, 9):  # A page that never reads cannot pile these up.
                page.sender.add(answers=[{"key": key, "result": [1] * 5000}])
            await page.settle()
            assert "still on their way" in page.frames[-1]["answers"][0]["error"]

    asyncio.run(use())


@pytest.mark.slow
def test_a_visitor_with_no_room_reads_and_exports_a_lesson_but_cannot_copy_it(
    storyteller_file, tmp_path
):
    lesson = large_exploration([900, 300])
    (tmp_path / "large.json").write_text(text := exchange.to_json(lesson), "utf-8")
    shutil.copy(DATA / "exploration-1.json", tmp_path / "small.json")

    async def use(app):
        async with PageSocket.open(app) as page:
            for number in range(50):
                await page.ask("visit")
                await page.send(f"Number {number}", max_tokens=1)
            assert await page.ask("visit", exploration="shared/large") == {"found": True}
            assert page.nodes.keys() == lesson.nodes.keys()
            assert await page.ask("export", form="json", end=lesson.shown) == text
            table = await page.ask(
                "token_table", end=lesson.shown, by="logprob", descending=True, page=0
            )
            logprobs = [each.record.logprob for each in lesson.path_through(lesson.shown)[2:]]
            assert [row["logprob"] for row in table["rows"]] == sorted(logprobs)[::-1][:100]
            again = {"reply": 3, "setup": {}, "settings": {"max_tokens": 1}}
            for command, values in {"regenerate": again, "delete_branch": {"node": 9}}.items():
                with pytest.raises(Refused, match="keeps 50 explorations"):
                    await page.ask(command, **values)
            listed = await page.ask("list_explorations")
            await page.ask("delete", exploration=listed[0]["id"])
            await page.finish(await page.ask("regenerate", **again))
            assert (await page.ask("list_explorations"))[0]["title"] == "Rivers"

    with App("--shared", "--explorations", tmp_path, "--threads", 1, model=storyteller_file) as app:
        asyncio.run(use(app.ready()))
        assert "Traceback" not in app.output, app.output
