"""`haywain browse` as a process of its own, and what its pages show."""

import re

import requests
from lxml import html

from tests.support.push import eventually


class Site:
    def __init__(self, workspace, name="browse"):
        self.workspace, self._log = workspace, workspace.folder / f"{name}.log"
        self.start()

    def start(self):
        with self._log.open("w") as log:
            self.process = self.workspace.start("haywain", "browse", "--port", 0, stdout=log)
        eventually(lambda: "Listening" in self.log or self.process.poll() is not None)
        found = re.search(r"Listening on (http://127\.0\.0\.1:\d+)/", self.log)
        assert found, self.log
        self.url = found[1]

    @property
    def log(self):
        return self._log.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait(60)
        assert "Traceback" not in self.log, self.log

    def get(self, path="/", /, *, headers=None, **parameters):
        return requests.get(self.url + path, params=parameters, headers=headers, timeout=120)

    def page(self, path="/", /, **parameters):
        response = self.get(path, **parameters)
        assert response.status_code == 200, response.text
        return html.fromstring(response.text)

    def search(self, path="/", /, **parameters):
        """The first page that does not say that it is incomplete."""
        for _ in range(200):
            if "so far" not in heading(page := self.page(path, **parameters)):
                return page
        raise AssertionError(notices(page))

    def titles(self, **parameters):
        """Of all pages, in their order."""
        found = titles(page := self.search(**parameters))
        while following := page.xpath("//a[@rel='next']/@href"):
            found += titles(page := self.search(following[0]))
        assert total(page) == len(found)
        return found


def heading(page):
    return page.find(".//h1").text_content()


def total(page):
    return int(heading(page).split()[0].replace(",", ""))


def titles(page):
    return page.xpath("//ul[@class='grid']//h2/a/text()")


def notices(page):
    return " ".join(one.text_content() for one in page.find_class("notice"))


def facet(page, name):
    return {one[0].text: int(one[-1].get("value")) for one in page.xpath(f"//*[@id='facet-{name}']//li/a")}
