import math

import pytest
from playwright.sync_api import expect

from harness import eventually
from page.visitor import PHONE

pytestmark = pytest.mark.slow


QUESTION = "What is the capital of France?"
MARKUP = "<img src=x onerror=alert(1)><b>hi</b> ${1+1} {{2+2}} `x`"


def test_the_page_shows_the_models_own_records(real_user, model):
    user = real_user
    expected = model.chat(QUESTION, temperature=0, max_tokens=12)
    user.send(QUESTION)
    assert (user.ids(), user.text()) == (expected.ids, expected.text)
    expect(user.message).to_have_value("")
    expect(user.footer).to_contain_text("The model ended its reply")
    commands = None
    while commands != len(user.sent):  # A reply's end asks for its doubts, up to 0.7 s later.
        commands = len(user.sent)
        user.page.wait_for_timeout(1500)
    user.tokens.nth(1).hover()
    record = expected.tokens[1]
    chances = {each.id: each.probability for each in record.alternatives}
    assert user.chances() == pytest.approx(chances, abs=0.005)
    expect(user.page.locator(".ow-card")).to_contain_text("all others")
    assert len(user.sent) == commands


def test_pinning_shows_every_figure_and_what_the_sampler_cut(user):
    user.set(Temperature=0).send(QUESTION).tokens.nth(0).click()
    user.button("Details").click()
    expect(user.figure("Id")).to_have_text(str(user.ids()[0]))
    expect(user.figure("Rank")).to_have_text("1")
    expect(user.figure("After sampling")).to_have_text("100%")
    expect(user.figure("Entropy")).to_contain_text("bits")
    assert float(user.figure("Logit").inner_text()) == pytest.approx(math.log(0.78), abs=0.01)
    expect(user.inspector.get_by_text("cut: temp.")).to_have_count(9)
    for part in (user.tokens.first, user.figure("Rank"), user.alternatives.last, user.message):
        expect(part).to_be_in_viewport(ratio=1)


def test_branching_switching_back_and_a_second_turn_on_the_branch(user):
    original = user.send(QUESTION).ids()
    user.tokens.nth(5).hover()
    other, chance = list(user.chances().items())[1]
    user.alternatives.nth(1).click()
    branched = user.idle().ids()
    assert branched[:6] == [*original[:5], other]
    expect(user.page.locator(".ow-fork")).to_have_text("2/2")
    expect(user.tokens.nth(5)).to_contain_class("ow-forced")
    user.tokens.nth(5).click()
    assert user.chances()[other] == pytest.approx(chance, abs=0.005)

    both_turns = user.send("And of Japan?").ids()
    assert both_turns[: len(branched)] == branched != both_turns
    assert user.press("Previous branch").ids() == original
    expect(user.conversation).not_to_contain_text("And of Japan?")
    assert user.press("Next branch").ids() == both_turns
    user.page.reload()
    expect(user.tokens).to_have_count(len(both_turns))
    assert user.ids() == both_turns


def test_picking_a_token_that_has_a_branch_goes_to_it(user):
    original = user.send(QUESTION).ids()
    user.branch(2, 1)
    user.branch(2, 0)
    assert user.ids() == original
    expect(user.page.locator(".ow-fork")).to_have_text("1/2")


def test_your_own_text_is_forced_and_shown_beside_the_top_alternatives(user):
    user.set(Alternatives=3).send(QUESTION).tokens.nth(5).click()
    user.page.get_by_label("Your own text").fill(" cat ships")
    assert " counted cat ships" in user.press("Go on").text()
    expect(user.page.locator("[data-token-id].ow-forced")).to_have_count(2)
    expect(user.alternatives).to_have_count(4)
    assert int(user.figure("Rank").inner_text().replace(",", "")) > 100


def test_stop_step_and_continue(user, tiny_app):
    user.start_long_reply()
    expect(user.conversation).to_have_attribute("aria-busy", "true")
    stopped = user.press("Stop").ids()
    expect(user.footer).to_contain_text("Stopped")
    eventually(tiny_app.is_resting)
    assert user.press("Step").ids()[:-1] == stopped
    assert len(user.set(Length=5).press("Continue").ids()) == len(stopped) + 6
    expect(user.footer).to_contain_text("Reached the length limit")


def test_a_stream_leaves_hovering_and_scrolling_alone_and_can_be_branched(user):
    scroller = user.page.locator(".ow-scroll")
    user.start_long_reply(tokens=60)
    assert scroller.evaluate("each => each.scrollTop") > 0
    scroller.evaluate("each => { each.scrollTop = 0 }")
    user.tokens.nth(1).hover()
    shown, top = user.chances(), scroller.evaluate("each => each.scrollTop")
    expect(user.tokens.nth(user.tokens.count() + 20)).to_be_attached()
    assert (user.chances(), scroller.evaluate("each => each.scrollTop")) == (shown, top)
    user.alternatives.nth(1).click()
    expect(user.tokens.nth(1)).to_have_attribute("data-token-id", str(list(shown)[1]))
    user.page.evaluate("document.querySelector('[data-ref=stop]').click()")
    assert len(user.idle().press("Previous branch").ids()) > 80


def test_regenerating_and_editing_make_branches_and_a_seed_repeats_a_reply(user):
    first = user.set(Temperature=1.5).send("Invent a name.").ids()
    seed = user.footer.inner_text().split("seed ")[1].split()[0]
    assert user.set(Seed=int(seed) + 1).press("Regenerate").ids() != first
    assert user.set(Seed=seed).press("Regenerate").ids() == first
    expect(user.footer.locator(".ow-fork")).to_have_text("3/3")
    user.button("Edit").click()
    user.page.get_by_label("New wording").fill("Invent a colour.")
    user.press("Save as a branch")
    expect(user.conversation).to_contain_text("Invent a colour.")
    assert user.press("Previous branch").ids() == first
    user.button("New chat").click()
    expect(user.tokens).to_have_count(0)


def test_the_prompt_shows_the_system_prompt_and_an_overriding_template(user):
    user.set(System_prompt="Be brief.").send("Hi").press("Prompt")
    expect(user.footer).to_contain_text("system\nBe brief.")
    expect(user.footer.locator("[data-name='<|im_start|>']")).to_have_count(3)
    user.field("Chat template")
    user.button("Start from the model's template").click()
    eventually(lambda: "add_generation_prompt" in user.field("Chat template").input_value())
    user.set(Chat_template="Q: {{ messages[-1].content }} A:").press("Regenerate").press("Prompt")
    expect(user.footer.locator(".ow-text")).to_have_text("Q: Hi A:")


def test_a_stop_string_ends_the_text_inside_a_token(user):
    user.set(Stop_strings="never\neper").send(QUESTION)
    assert user.text() == "The old ke"
    expect(user.footer).to_contain_text("Reached the stop string “eper”")
    assert user.press("Step").text() == "The old keeper quietly"


def test_markup_stays_text_and_a_reply_copies_as_it_reads(user):
    start = f"{MARKUP}\n\n  你好 👨‍👩‍👧 مرحبا\tक्षत्रिय"
    user.set(Start_of_the_reply=start, Length=1).send(MARKUP)
    user.branch(-1 + user.tokens.count(), 1)
    expect(user.conversation.locator("img, b")).to_have_count(0)
    expect(user.page.locator(".ow-message")).to_contain_text(MARKUP)
    assert user.text().startswith(start)
    user.page.evaluate("getSelection().selectAllChildren(document.querySelector('.ow-answer'))")
    assert user.page.evaluate("getSelection().toString()").rstrip() == user.text().rstrip()


def test_the_first_bytes_of_a_character_can_be_pointed_at_and_branched(real_user):
    user = real_user
    user.set(Length=3).send("Reply with one emoji 😀")
    user.tokens.nth(1).hover()
    expect(user.alternatives.first).to_contain_text("‹8C›")
    user.page.mouse.move(0, 0)
    user.branch(1, 1)
    assert "🌟" not in user.text()[0] != "\ufffd"


def test_the_colours_follow_the_chosen_measure(user):
    user.send("Invent a name.")
    levels = "all => all.map(each => each.dataset.level)"
    assert set(user.tokens.evaluate_all(levels)) == {"0"}  # Each was the model's first choice.
    user.page.get_by_label("Colour by").select_option("probability")
    assert len(set(user.tokens.evaluate_all(levels))) > 1
    user.page.get_by_label("Colour by").select_option("rank")
    assert set(user.tokens.evaluate_all(levels)) == {"0"}
    expect(user.page.locator("[data-ref=scale]")).to_contain_text("1st")


def test_by_keyboard_alone(user):
    keys = user.page.keyboard
    user.message.focus()
    keys.type(QUESTION)
    keys.press("Enter")
    original = user.idle().ids()
    for _ in range(12):
        if not user.page.locator("[data-token-id]:focus").count():
            keys.press("Shift+Tab")
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft", "ArrowDown", "ArrowDown"):
        keys.press(key)
    expect(user.alternatives.nth(2)).to_be_focused()
    chosen = list(user.chances())[2]
    keys.press("Enter")
    assert user.idle().ids()[:3] == [*original[:2], chosen]
    keys.press("[")
    assert user.ids() == original
    keys.press("Escape")
    expect(user.alternatives).to_have_count(0)
    expect(user.tokens.nth(2)).to_be_focused()


def test_by_touch_on_a_phone(visit, tiny_app):
    user = visit(tiny_app.url, **PHONE).ready()
    user.page.locator(".ow-examples button").first.tap()
    user.idle().tokens.nth(0).tap()
    for each in (user.alternatives.first, user.inspector.get_by_role("slider").first):
        expect(each).to_be_in_viewport(ratio=0.99)
    expect(user.tokens.nth(0)).to_be_in_viewport()
    other = next(token for token in user.chances() if token != user.ids()[0])
    user.page.locator(f"[data-alternative-id='{other}']").tap()
    assert user.idle().ids()[0] == other
    assert user.page.evaluate("document.documentElement.scrollWidth") <= 390
