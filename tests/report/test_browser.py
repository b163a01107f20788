"""Opens each kind of report in the Chromium that the variable CHROMIUM names."""

import html
import json
import os
import re
import subprocess

import pytest

import fracspan as fs
from support.reports import MARKUP, make_anomaly_table

pytestmark = pytest.mark.skipif("CHROMIUM" not in os.environ, reason="CHROMIUM is not set")

# A report allows no script, so an enclosing page measures it.
PROBE = """<!doctype html><meta charset="utf-8"><body><script>
function measurePage(frame) {
  const page = frame.contentDocument, root = page.documentElement;
  document.body.textContent = JSON.stringify({
    imageWidths: [...page.images].map(image => image.naturalWidth),
    externalCount: page.querySelectorAll(
      'script, link, [src]:not([src^="data:"]), [href]:not([href^="#"])').length,
    overflow: root.scrollWidth - root.clientWidth,
    text: page.body.innerText,
  });
}
</script><iframe src="report.html" width="400" onload="measurePage(this)"></iframe>"""


@pytest.fixture
def windows():
    return make_anomaly_table([1.0, 5.0, 2.0], source=MARKUP * 8)


@pytest.fixture
def events(novelty_model, faulty_samples):
    return novelty_model.scan(faulty_samples, rate=128, events=True)


@pytest.mark.parametrize(
    ("kind", "expected_text"),
    [("classification", MARKUP), ("windows", MARKUP), ("events", "alarm"), ("diagnosis", "outer")],
)
def test_page_is_complete_and_fits_a_phone(kind, expected_text, request, tmp_path):
    fs.write_report(request.getfixturevalue(kind), tmp_path / "report.html")
    (tmp_path / "probe.html").write_text(PROBE, encoding="utf-8")
    # Chromium's sandbox does not start as root, which is the user in most containers.
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    command = [os.environ["CHROMIUM"], *flags, (tmp_path / "probe.html").as_uri()]
    output = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    page = json.loads(html.unescape(re.search(r"<body>(\{.*\})", output)[1]))
    assert page["imageWidths"] and all(page["imageWidths"])
    assert page["externalCount"] == page["overflow"] == 0
    assert expected_text in page["text"]
