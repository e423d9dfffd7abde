"""Use the page as a person does: by its labels and its fixed names."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

FOLDS = {
    "Sampler": ["Temperature", "Top-k", "Top-p", "Min-p", "Repeat penalty"],
    "Length, seed and alternatives": ["Length", "Seed", "Stop strings", "Alternatives"],
    "System prompt and template": ["System prompt", "Start of the reply", "Chat template"],
}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


class Visitor:
    def __init__(self, browser, url, context=None, **options):
        options = {"viewport": {"width": 1366, "height": 768}} | options
        self.context = context or browser.new_context(**options)
        self.page = page = self.context.new_page()
        self.faults, self.sent = [], []
        home = urlsplit(url).netloc

        def check_request(request):
            target = urlsplit(request.url)
            if target.scheme not in ("data", "blob") and target.netloc != home:
                self.faults.append(f"a request to {request.url}")

        page.on("console", lambda entry: entry.type == "error" and self.faults.append(entry.text))
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("request", check_request)
        page.on("websocket", lambda socket: socket.on("framesent", self._note_sent))
        page.goto(url)
        self.conversation = page.locator("[data-conversation]")
        self.tokens = page.locator("[data-token-id]")
        self.alternatives = page.locator("[data-alternative-id]")
        self.inspector = page.get_by_label("Inspector")
        self.message = page.get_by_label("Message")
        self.notice = page.locator(".ow-notice")
        self.footer = page.locator(".ow-footer").last

    def _note_sent(self, data):
        self.sent.append(data)

    def ready(self):
        expect(self.page.locator(".ow-facts")).to_contain_text("context")
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        """Click the last button of this name, and wait for what it starts to end."""
        self.button(name).last.click()
        return self.idle()

    def field(self, label):
        fold = next(name for name, labels in FOLDS.items() if label in labels)
        fields = self.page.locator("input:not([type=range]), textarea")
        field = fields.and_(self.page.get_by_label(label))
        if not field.is_visible():
            self.page.locator("#ow-right .label-wrap", has_text=fold).click()
        return field

    def set(self, **values):
        for label, value in values.items():
            self.field(label.replace("_", " ")).fill(str(value))
        return self

    def start(self, text):
        self.message.fill(text)
        self.button("Send").click()
        return self

    def send(self, text):
        return self.start(text).idle()

    def idle(self):
        expect(self.conversation).to_have_attribute("aria-busy", "false")
        return self

    def start_long_reply(self, tokens=10):
        """The model repeats these lines for as long as it is allowed."""
        self.set(Length=3000)
        self.button("Complete").click()
        self.start("one two three\n" * 12)
        expect(self.tokens.nth(tokens)).to_be_attached()
        return self

    def branch(self, token, alternative):
        """Pin a token, pick an alternative, and give that alternative's id."""
        self.tokens.nth(token).click()
        chosen = self.alternatives.nth(alternative).get_attribute("data-alternative-id")
        self.alternatives.nth(alternative).click()
        expect(self.tokens.nth(token)).to_have_attribute("data-token-id", chosen)
        self.idle()
        return int(chosen)

    def ids(self):
        return self.tokens.evaluate_all("all => all.map(each => Number(each.dataset.tokenId))")

    def text(self):
        return "".join(self.tokens.all_text_contents())

    def chances(self):
        pairs = self.alternatives.evaluate_all(
            "all => all.map(each => [each.dataset.alternativeId, each.dataset.probability])"
        )
        return {int(token): float(chance) for token, chance in pairs}

    def figure(self, name):
        return self.inspector.locator(f"dt:text-is('{name}') + dd")
