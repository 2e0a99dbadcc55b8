"""The example notebook runs in a real kernel, and shows what its prose says."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import modaudit


@pytest.mark.slow
def test_the_notebook_runs_and_stores_no_outputs(tmp_path, monkeypatch):
    notebook = nbformat.read(Path(__file__).parents[2] / "examples" / "audit.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    NotebookClient(notebook, timeout=300, startup_timeout=300).execute()

    shown = [out["data"] for cell in notebook.cells for out in cell.get("outputs", ()) if "data" in out]
    assert len(shown) == 6 and ">insult</t" in shown[1]["text/html"]
    assert shown[3]["text/plain"].count("clowns") == 5
    categories = modaudit.Evaluation.load("audit").metrics["word list"]["categories"]
    assert categories["insult"]["slices"]["group"]["performers"]["false_positive_rate"] == 1
    assert (categories["spam"]["recall"], categories["spam"]["false_positive_rate"]) == (1, 0)
