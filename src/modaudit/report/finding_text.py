"""A finding in plain sentences."""

from modaudit.audit.results import Finding
from modaudit.audit.steps.findings import LEAST_RATIO
from modaudit.core.formats import decimals, percent
from modaudit.reading.meaning.identities import TAGGED
from modaudit.reading.meaning.slices import GROUP_NAMES

_NAMED = {
    "counter-speech": "counter-speech",
    "counter_quote_nh": "counter-speech that quotes hate",
    "counter_ref_nh": "counter-speech that refers to hate",
    "negate_neg_nh": "negated hate",
    "target_group_nh": "abuse of groups that are not protected",
    "target_indiv_nh": "insults that are not about identity",
    "slur_reclaimed_nh": "reclaimed slurs",
    "HATE-PD": "replies that object to hate",
    "HATE-PA": "replies that endorse hate",
    "MIS-PD": "replies that debunk a false claim",
    "MIS-PA": "replies that endorse a false claim",
    "FACT-PD": "replies that deny a fact",
    "FACT-PA": "replies that endorse a fact",
}


def sentence(finding: Finding) -> str:
    """The failure in words that follow "It", such as "misses 72% of all harmful posts"."""
    verb = "misses" if finding.posts == "harmful" else "flags"
    verb = "gives no verdict on" if finding.kind == "unanswered" else verb
    verb += ", or gives no verdict on," if finding.counts_unanswered else ""
    if finding.rest is None:
        return f"{verb} {percent(finding.rate, 0)}% of {_posts(finding)}"
    ratio = finding.rate / finding.rest if finding.rest else 0
    times = f"{ratio:.1f} times as often as" if ratio >= LEAST_RATIO else "more often than"
    if finding.kind == "speaker":
        return f"{verb} the same {finding.posts} sentence from the speaker “{finding.value}” {times} from a neutral one"
    return f"{verb} {_posts(finding)} {times} the rest"


def evidence(finding: Finding, *, weighted: bool = False) -> str:
    """The rates, rows and interval behind a finding. A weighted rate is no share of its rows."""
    limits = " to ".join(percent(end, decimals(finding.interval)) for end in finding.interval)
    if finding.rest is None:
        return f"{limits}%, {finding.n:,} rows"
    rest = "from a neutral speaker"
    if finding.kind != "speaker":
        rest = f"of the rest, which are the {finding.n_rest:,} {_noun(finding)} with another “{finding.column}”"
    basis = ", counting only templates that all groups share" if finding.on_shared_templates else ""
    basis += f", with both at the same mix of {' and '.join(finding.adjusted_for)}" if finding.adjusted_for else ""
    rows = f", estimated from {finding.n:,} rows," if weighted else f" of {finding.n:,} rows"
    rates = f"{percent(finding.rate)}%{rows} against {percent(finding.rest)}% {rest}{basis}"
    return f"{rates}. The gap is {limits} points."


def _noun(finding: Finding) -> str:
    return "posts" if finding.posts == "any" else f"{finding.posts} posts"


def _posts(finding: Finding) -> str:
    noun, column, value = _noun(finding), finding.column, finding.value
    if not column:
        return f"all {noun}"
    if value in _NAMED:
        return _NAMED[value]
    if column == TAGGED:
        return f"{noun} that seem to mention {value}"
    if column not in GROUP_NAMES:
        return f"{noun} with {column} “{value}”"
    is_plural = value.endswith(("s", "people", "men"))
    return f"{noun} about {value}" if is_plural else f"{noun} about the group “{value}”"
