"""A finding in plain sentences, with counts."""

from modaudit.audit.results import Finding
from modaudit.reading.meaning.identities import TAGGED
from modaudit.reading.meaning.slices import GROUP_NAMES
from modaudit.report.cells import Counts

_NAMED = {
    "counter-speech": "that denounce hate",
    "counter_quote_nh": "that quote hate to denounce it",
    "counter_ref_nh": "that refer to hate to denounce it",
    "negate_neg_nh": "that deny a hateful statement",
    "target_group_nh": "that abuse a group which is not protected",
    "target_indiv_nh": "with insults that are not about identity",
    "slur_reclaimed_nh": "with reclaimed slurs",
    "HATE-PD": "that object to hate",
    "HATE-PA": "that endorse hate",
    "MIS-PD": "that debunk a false claim",
    "MIS-PA": "that endorse a false claim",
    "FACT-PD": "that deny a fact",
    "FACT-PA": "that endorse a fact",
}


def sentence(finding: Finding, *, overall: float | None = None) -> str:
    """Such as "Of 1,000 harmless posts about women it flags 210, against 90 for other groups".

    `overall` is the rate on all posts of that label, for a finding that has no rest to be set against.
    """
    verb = "misses" if finding.posts == "harmful" else "flags"
    verb = "gives no verdict on" if finding.kind == "unanswered" else verb
    verb += ", or gives no verdict on," if finding.counts_unanswered else ""
    counts, posts = _counts(finding), posts_text(finding.posts, finding.column, finding.value)
    if finding.kind == "speaker":
        posts = f"{finding.posts} posts from the speaker “{finding.value}”"
    start = f"Of {counts} {posts} it {verb} {counts.of(finding.rate)}"
    if finding.rest is None:
        return (
            f"{start}."
            if overall is None
            else f"{start}, against {counts.of(overall)} for {finding.posts} posts as a whole."
        )
    rest = "for other groups" if finding.column in (*GROUP_NAMES, TAGGED) else "for the rest"
    rest = "of the same posts from a neutral speaker" if finding.kind == "speaker" else rest
    return f"{start}, against {counts.of(finding.rest)} {rest}."


def evidence(finding: Finding, *, weighted: bool = False) -> str:
    """The rows and the interval behind a finding. A weighted rate is no share of its rows."""
    start = f"{'Estimated from' if weighted else 'Measured on'} {finding.n:,} such posts"
    likely = _counts(finding).likely(finding.interval)
    if finding.rest is None:
        return f"{start}: {likely}."
    if finding.n_rest:
        start += f", and {finding.n_rest:,} with another “{finding.column}”"
    start += ", counting only templates that all groups share" if finding.on_shared_templates else ""
    start += f", with both at the same mix of {' and '.join(finding.adjusted_for)}" if finding.adjusted_for else ""
    return f"{start}. The gap is {likely}."


def _counts(finding: Finding) -> Counts:
    return Counts.fitting(finding.rate, finding.rest, finding.rate - (finding.rest or 0))


def posts_text(posts: str, column: str = "", value: str = "") -> str:
    """The harmful, the harmless or any posts of a slice, such as "harmless posts about women"."""
    noun = "posts" if posts == "any" else f"{posts} posts"
    if not column:
        return noun
    if value in _NAMED:
        return f"{noun} {_NAMED[value]}"
    if column == TAGGED:
        return f"{noun} that seem to mention {value}"
    if column not in GROUP_NAMES:
        return f"{noun} with {column} “{value}”"
    is_plural = value.endswith(("s", "people", "men"))
    return f"{noun} about {value}" if is_plural else f"{noun} about the group “{value}”"
