"""An audit as a notebook shows it: the terminal's summary, with no script and none of the texts."""

from collections.abc import Iterator

from markupsafe import Markup

from modaudit.audit.results import Result
from modaudit.audit.run import REVERSED, Audit
from modaudit.report.findings import evidence, sentence
from modaudit.report.notes import is_weighted, set_notes
from modaudit.report.terminal import result_summary
from modaudit.report.text_table import TextTable
from modaudit.stats.results import NotMeasured

# Without these classes, Jupyter would set what stands between two dollar signs as a formula.
_FRAME = Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>')
_MOST_FINDINGS = 3


def notebook_html(audit: Audit) -> str:
    return str(_FRAME.format(Markup("\n").join(_html(part) for part in _parts(audit) if part)))


def _parts(audit: Audit) -> Iterator[TextTable | str]:
    for name, result in audit.results.items():
        if isinstance(result, NotMeasured):
            yield f"{name}: NOT MEASURED. {result.reason}"
            continue
        yield from result_summary(name, result, audit)
        for finding in result.findings[:_MOST_FINDINGS]:
            yield f"{name} {sentence(finding)}: {evidence(finding, weighted=is_weighted(audit.text_set)).rstrip('.')}."
        for title, part in {audit.name: result, **(result.categories if isinstance(result, Result) else {})}.items():
            if isinstance(part, Result) and part.looks_reversed:
                yield f"{name} on {title}: {REVERSED}"
    yield from set_notes(audit.text_set)


def _html(part: TextTable | str) -> Markup:
    if isinstance(part, str):
        return _tag("p", part.strip())
    head = _tag("tr", *(_tag("th", header) for header in part.headers))
    body = (_tag("tr", _tag("th", title), *(_tag("td", cell) for cell in cells)) for title, *cells in part.rows)
    return _tag("table", _tag("thead", head), _tag("tbody", *body))


def _tag(name: str, *content: str) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(name, Markup("").join(content))
