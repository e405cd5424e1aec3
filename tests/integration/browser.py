"""The system's Chromium with no network, driven by Playwright."""

import shutil

PROGRAM = shutil.which("chromium-headless-shell") or shutil.which("chromium")


class Browser:
    def __init__(self, playwright):
        self.chromium = playwright.chromium.launch(
            executable_path=PROGRAM, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        )
        self.page = None

    def open(self, file, width=1280, height=900, scripts=True, scheme="light"):
        if self.page:
            self.page.close()
        self.page = self.chromium.new_page(
            viewport={"width": width, "height": height}, java_script_enabled=scripts, color_scheme=scheme
        )
        self.requests, self.complaints = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(error.message))
        self.page.goto(file.as_uri())

    def value(self, expression):
        return self.page.evaluate(expression)

    def each(self, selector, expression="it.textContent"):
        """The expression for each element that is displayed."""
        return self.page.eval_on_selector_all(
            selector, f"all => all.filter(it => it.checkVisibility()).map(it => {expression})"
        )

    def boxes(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")

    def hover(self, selector):
        self.page.locator(selector).filter(visible=True).hover(force=True)

    def click(self, selector):
        self.page.locator(selector).filter(visible=True).click(force=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
