"""The checks that every browser test relies on can fail."""

from pathlib import Path

import pytest


def test_a_faulty_page_is_noticed(browser):
    script = "<script>console.error('logged'); throw Error('thrown')</script>"
    Path("page.html").write_text(f"<!doctype html><img src=absent.png>{script}")
    with pytest.raises(AssertionError) as caught, browser.open("page.html") as page:
        faults = page.accessibility_faults()
    assert any(fault.startswith("image-alt: ") for fault in faults)
    assert all(problem in str(caught.value) for problem in ("absent.png", "logged", "thrown"))
