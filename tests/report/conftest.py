from html.parser import HTMLParser

import numpy as np
import pytest

import fracspan as fs
from support.reports import MARKUP


class ParsedPage(HTMLParser):
    """A report's tags, image sources and, by section title, paragraphs and table rows."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.images, self.titles = set(), [], []
        self.paragraphs, self.rows = {"": []}, {}
        self._section = self._text = ""
        self.feed(path.read_text(encoding="utf-8"))

    @property
    def summary(self):
        return " ".join(self.paragraphs[""])

    @property
    def settings(self):
        return {name: value for name, value, *_ in self.rows["Settings"][1:]}

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag != "span":
            self._text = ""
        if tag == "img":
            self.images.append(dict(attrs)["src"])
        elif tag == "tr":
            self.rows[self._section].append([])

    def handle_data(self, data):
        self._text += data

    def handle_endtag(self, tag):
        if tag == "h2":
            self._section = self._text
            self.paragraphs[self._section], self.rows[self._section] = [], []
        elif tag == "h3":
            self.titles.append(self._text)
        elif tag == "p":
            self.paragraphs[self._section].append(self._text.strip())
        elif tag in ("td", "th"):
            self.rows[self._section][-1].append(self._text)


@pytest.fixture
def write_page(tmp_path):
    def write_and_parse(result):
        fs.write_report(result, tmp_path / "report.html")
        return ParsedPage(tmp_path / "report.html")

    return write_and_parse


@pytest.fixture(scope="session")
def classification():
    """Six groups of six cases. The last case has the other class's signal."""
    rng = np.random.default_rng(0)
    is_tone = np.arange(36) % 2
    cases = rng.normal(size=(36, 64)) + 5 * is_tone[:, None] * np.sin(np.arange(64) / 2)
    labels = [MARKUP if flag else "noise" for flag in is_tone[:-1]] + ["noise"]
    groups = [f"{MARKUP}{index // 6}" for index in range(36)]
    return fs.classify(
        list(cases), label=labels, group=groups, folds=2, features="rms", predict=[cases[0]]
    )


@pytest.fixture(scope="session")
def novelty_model():
    samples = np.random.default_rng(0).normal(size=12_800)
    return fs.train(samples, task="novelty", window=128, rate=128)


@pytest.fixture(scope="session")
def faulty_samples():
    """A signal of 8 s at 128 Hz, with a tone from 3 s to 6 s."""
    times = np.arange(1024) / 128
    tone = 30 * np.sin(100 * times) * ((times >= 3) & (times < 6))
    return np.random.default_rng(1).normal(size=1024) + tone


@pytest.fixture(scope="session")
def diagnosis():
    times = np.arange(24_000) / 12_000
    impacts = np.exp(-900 * (times % (1 / 107.5))) * np.sin(2 * np.pi * 3000 * times)
    noise = 0.1 * np.random.default_rng(0).standard_normal(len(times))
    orders = 3.585, 5.415, 2.357, 0.398
    return fs.diagnose_bearing([impacts + noise, 0 * noise], orders, rpm=1800, rate=12_000)
