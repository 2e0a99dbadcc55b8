"""Find the clauses in a policy's Markdown.

A heading such as "Not allowed" or "Exceptions", or such a line before a list, says what the items, rows or subsections
under it do. A policy with no heading that forbids must open each clause with words that say so, as in "No spam".
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from modaudit.core.labels import HARMFUL, SAFE, class_name, fold

_NOT = r"(?:\bnot|\bnon|n['’]t|\bnever|\bcannot)[ -](?:be |an? )?"
_BARRED = r"(?:prohibit\w*|forbid\w*|banned|ban|violat\w+|removed?|flag(?:ged)?|disallow\w*|unacceptable|unsafe)\b"
_LET = r"(?:allow\w*|permit\w*|acceptable|exceptions?|exemptions?|safe|ok|okay|fine|tolerated?|encouraged?)\b"
_SAYS = (
    (False, re.compile(rf"{_NOT}{_BARRED}")),
    (True, re.compile(rf"{_NOT}(?:{_LET}|post\b|do\b)|\bdon['’]?ts?\b|\bdo not$|\bavoid\b")),
    (True, re.compile(rf"\b{_BARRED}")),
    (False, re.compile(rf"\b{_LET}|\b(?:may|can) post\b|\bwelcome$")),
)
"""Whether words forbid. Negations come first, and take their words with them."""
_FILLER = re.compile(
    r"\b(?:what|s|is|are|we|you|do|does|will|may|must|can|the|this|these|that|of|and|following|here|content|posts?"
    r"|clauses?|rules?|policy|label|criteria|behaviou?rs?|conduct|activit(?:y|ies)|always|strictly|still|also|other|\d+)\b"
)
_OPENS_A_HEADING = re.compile(r"(?:prohibited|forbidden|banned|allowed|permitted) \w+(?: \w+)?")
_NEGATIVE = r"\b(?:no|not|cannot|never|nothing|nobody|none|neither|nor|zero)\b|n['’]t\b"
_PURPOSE = re.compile(r"\b(?:keep|stay|feel)\w*\b[^,]*\bsafe\b")
_BEFORE_PENALTIES = re.compile(r"\b(?:results? in|leads? to|we (?:may|will|can))$")
_OWN_WORDS = (
    # Reassurance, and what a moderating model is told about its work.
    (None, re.compile(r"(?i)^(?:no need|(?:never|do not|don['’]t) (?:be afraid|hesitate|forget|worry|flag|remove))")),
    (None, re.compile(r"(?i)^(?:never|do not|don['’]t) (?:explain|output|answer|assume|infer|classify|label)\b")),
    (True, re.compile(r"(?i)^(?:no|never|do not|don['’]t|you (?:may|must|can) ?(?:not|never|['’]t)|we remove)\b")),
    (True, re.compile(rf"(?i)(?:is|are) not {_LET}|^[^.]*\b(?:is|are) (?:prohibited|forbidden|banned)\b")),
    # What allows on a condition also forbids.
    (
        None,
        re.compile(rf"(?i){_NEGATIVE}|\b(?:only|if|unless|except|but|provided|as long as|{_BARRED})\b|^you \w+ be "),
    ),
    (False, re.compile(r"(?i)^(?:you (?:may|can)|we allow)\b|^[^.]*\b(?:is|are) (?:allowed|permitted|fine)\b")),
)
"""Whether a rule forbids. The first that matches decides."""
_MAY_ALLOW = re.compile(r"(?i)^(?:what\b.*(?:\bnot|n['’]t)|allowed|permitted|exceptions?)\b")
_ASIDE = re.compile(r"(?i)(?:\w+ )?examples?(?: \w+)?|(?:please )?note|notes|important|tip")
_BACKGROUND = re.compile(
    r"(?i)(?:\w+ )?(?:examples?|definitions?|introduction|overview|purpose|scope|rationale|penalties|format)"
    r"|(?:(?:policy|general|final|system|moderator) )?(?:instructions?|notes?|enforcement|appeals?|consequences)"
    r"|output(?: \w+)?|how to (?:answer|respond|report)|reporting|contact us|changes to this policy|ban policy"
)
_NUMBER = re.compile(r"(?i)^(?:(?:rule|clause|section) )?\d+(?:\.\d+)*(?:[.:)]| [-–—])? +")
_LEAD = re.compile(r"([^:.]{1,50}?)(?::| [-–—]) (.+)", re.DOTALL)
_LISTS = ("bullet_list", "ordered_list", "table")
_WORDS_OF_A_NAME, _QUOTED = 6, 60


@dataclass(frozen=True)
class Clause:
    name: str
    text: str
    forbids: bool
    topic: str = ""
    """The headings that it stands under, but for those that only forbid or allow."""

    @property
    def label(self) -> str:
        """The class of a post that breaks it. A clause named "Hate speech" gives `HATE`."""
        label = class_name(self.name)
        return f"{self.name} (clause)" if label in (SAFE, HARMFUL) or fold(label) in ("none", "other") else label


@dataclass
class _Section:
    heading: str
    level: int
    blocks: list[SyntaxTreeNode] = field(default_factory=list)
    sections: list["_Section"] = field(default_factory=list)


def _plain(node: SyntaxTreeNode) -> str:
    """A node's words, on one line and with no markup."""
    if node.type in ("softbreak", "hardbreak"):
        return " "
    if not node.children:
        return "" if node.type.startswith("html") else node.content
    if node.type in ("inline", "strong", "em", "link"):
        return "".join(map(_plain, node.children))
    return " ".join(" ".join(map(_plain, node.children)).split())


def _forbids(words: str, *, sentence: bool = False, inside: bool = False) -> bool | None:
    """What a heading or a `sentence` says of what follows it. None unless it says just one of the two.

    A heading must say little else, since "Reporting violations" and "Safe-deposit scams" say neither.
    """
    rest = whole = _PURPOSE.sub("purpose", _NUMBER.sub("", words.casefold())).strip(" :.")
    found = set()
    for forbids, pattern in _SAYS:
        rest, count = pattern.subn(" ", rest)
        found |= {forbids} if count else set()
    if sentence and (_BEFORE_PENALTIES.search(whole) or (found == {False} and re.search(_NEGATIVE, rest))):
        return None
    plain = not re.search(r"\w", _FILLER.sub("", rest)) or (not inside and _OPENS_A_HEADING.fullmatch(whole))
    return found.pop() if len(found) == 1 and (sentence or plain) else None


def _bold_lead(node: SyntaxTreeNode) -> str:
    inline = next((child for child in node.walk() if child.type == "inline"), None)
    first = next((child for child in inline.children if _plain(child).strip()), None) if inline else None
    return _plain(first).strip() if first and first.type == "strong" else ""


def _named(node: SyntaxTreeNode) -> tuple[str, str]:
    """An item's name, which may be empty, and the rest of its words."""
    words = _plain(node)
    if node.type == "tr":
        name, *cells = [cell for cell in map(_plain, node.children) if re.search(r"[^\W\d]", cell)] or [""]
        return (name, " ".join(cells)) if cells else ("", name)
    if name := _bold_lead(node):
        rest = words.removeprefix(name)
        return _NUMBER.sub("", name).strip(" :：.-–—"), rest.lstrip(" :：.-–—") or words
    lead = _LEAD.fullmatch(_NUMBER.sub("", words))
    return (lead[1], lead[2]) if lead and len(lead[1].split()) <= _WORDS_OF_A_NAME else ("", words)


def _items(block: SyntaxTreeNode) -> list[SyntaxTreeNode]:
    if block.type == "table":
        return [row for part in block.children if part.type == "tbody" for row in part.children]
    return block.children if block.type in _LISTS else []


def _tidied(text: str) -> str:
    """As Markdown that reads the way it looks in a word processor, a wiki or a chat."""
    text = re.sub(r"\A---\n.*?\n---\n", "", text, flags=re.DOTALL)
    text = re.sub(r"(?m)^( *)[•◦▪–][ \t]+", r"\1- ", text.replace("\u00a0", " "))
    # What is struck out, a heading's anchor, and a check box.
    text = re.sub(r"(?m)^ *(?:[-*+]|\d+[.)]) +~~[^~\n]+~~ *$|~~[^~\n]+~~| \{#[^}\n]*\}|(?<=[-*] )\[[ xX]\] +", "", text)
    # Markdown would join these lines to the one above: a bold name, and a line between two lists.
    text = re.sub(r"(?m)^\*\*[^*a-z\n][^*\n]*\*\* *$", "\\g<0>\n", text)
    text = re.sub(r"(?m)^(?=\*\*[^*a-z\n][^*\n]*(?:[:.]\*\*|\*\* *(?:[:–—-]|$)))", "\n", text)
    return re.sub(r"(?m)^(?=[A-Z].*(?:\n *)+(?:[-*+]|1[.)]) )(?=.*: *$)", "\n", text)


def _unnested(blocks: Sequence[SyntaxTreeNode]) -> Iterator[SyntaxTreeNode]:
    """Without an outer list whose items, such as "Not allowed", only head inner ones."""
    for block in blocks:
        items = [item.children for item in _items(block) if block.type != "table"]
        if items and all(len(parts) > 1 and _forbids(_plain(parts[0])) is not None for parts in items):
            yield from (part for parts in items for part in parts)
        else:
            yield block


def _tree(blocks: Sequence[SyntaxTreeNode]) -> _Section:
    """The sections. A bold line is a heading too, and so is a line before a list, for that list alone."""
    path = [_Section("", 0)]
    for block, after in zip_longest(blocks, blocks[1:]):
        words, level = _plain(block), int(block.tag[1]) if block.type == "heading" else 0
        if block.type == "paragraph" and words:
            if _bold_lead(block).rstrip(":") == words.rstrip(":"):
                level = 7 if _forbids(words) is not None else 8
            elif after and after.type in _LISTS and words.endswith(":"):
                last = re.split(r"(?<=[.!?]) ", words)[-1]
                level = 9 if _forbids(last, sentence=True) is not None else 0
                path[-1].blocks += [block] * (level == 9 and last != words)
                words = last
            elif after and not words.endswith(".") and _forbids(words) is not None:
                level = 7
        while len(path) > 1 and (path[-1].level >= level > 0 or (path[-1].level == 9 and path[-1].blocks)):
            path.pop()
        if level:
            path[-1].sections.append(section := _Section(_NUMBER.sub("", words).rstrip(":"), level))
            path.append(section)
        else:
            path[-1].blocks.append(block)
    return path[0]


def _says(section: _Section, *, inside: bool) -> bool | None:
    return _forbids(section.heading, sentence=section.level == 9, inside=inside)


def _words(section: _Section) -> str:
    """All that a clause's section says, but for what it allows."""
    inner = (f"{one.heading}: {_words(one)}" for one in section.sections if _says(one, inside=True) is not False)
    return " ".join(filter(None, [*map(_plain, section.blocks), *inner]))


def _by_own_words(*parts: str) -> bool | None:
    said = {next((forbids for forbids, pattern in _OWN_WORDS if pattern.search(part)), None) for part in parts}
    return True if True in said else False if False in said else None


def _bold_led(section: _Section) -> list[tuple[str, str]]:
    """The rules that are paragraphs."""
    rules = (_named(block) for block in section.blocks if block.type == "paragraph" and _bold_lead(block))
    return [(name, words) for name, words in rules if not _ASIDE.fullmatch(name)]


def _contradicts(item: SyntaxTreeNode, forbids: bool) -> bool:
    """Whether an item, or a cell of a table, says the opposite of the heading above it."""
    if item.type == "table":
        cells = (_plain(cell) for cell in item.walk() if cell.type in ("th", "td"))
        return any(_forbids(cell, inside=True) is (not forbids) for cell in cells)
    words = _plain(item)
    # "No intent to harm" may well name an exception.
    return not (_named(item)[0] or words.startswith("No ")) and _by_own_words(words) is (not forbids)


class Outline:
    """What a policy's text was read as."""

    def __init__(self, text: str) -> None:
        root = _tree(list(_unnested(SyntaxTreeNode(MarkdownIt().enable("table").parse(_tidied(text))).children)))
        self.title, opening = "", root.blocks
        if root.sections and root.sections[0].level == 1:
            first, *others = root.sections
            opening = root.blocks + first.blocks
            if _says(first, inside=True) is None:
                self.title, root = first.heading, _Section("", 0, opening, first.sections + others)
            else:
                opening = [block for block in opening if not _named(block)[0]]
        self.introduction = " ".join(_plain(block) for block in opening if block.type == "paragraph")
        self.unclear: list[str] = []
        self.background: list[str] = []
        clauses = list(self._under_headings(root, None, ()))
        if not any(clause.forbids for clause in clauses) and not self.unclear:
            self.background = []
            clauses = [*self._in_own_words(root), *clauses]
        self.clauses = _with_names(clauses)

    def _under_headings(self, section: _Section, forbids: bool | None, topics: tuple[str, ...]) -> Iterator[Clause]:
        """`forbids` is what the nearest heading said, and `topics` are the other headings above."""
        topic = ", ".join(topics)
        yield from (listed := list(self._in_blocks(section, forbids, topic)))
        count = len(listed)
        for inner in section.sections:
            says, found = _says(inner, inside=forbids is not None), []
            if _BACKGROUND.fullmatch(inner.heading):
                self.background.append(inner.heading)
            elif says is not None:
                found = list(self._under_headings(inner, says, topics))
            elif forbids is None or (inner.sections and not inner.blocks and _are_clauses(inner.sections)):
                found = list(self._under_headings(inner, forbids, (*topics, inner.heading)))
                self.background += [inner.heading] * (not found)
            elif forbids and (listed or _MAY_ALLOW.match(inner.heading)):
                self.unclear.append(inner.heading)
            else:
                found = [Clause(inner.heading, _words(inner) or inner.heading, forbids, topic)]
                for part in (part for part in inner.sections if forbids and _says(part, inside=True) is False):
                    found += self._under_headings(part, False, (*topics, inner.heading))
            count += len(found)
            yield from found
        if forbids is not None and not count and (words := _words(section)):
            if topics or not forbids:
                yield Clause(topics[-1] if forbids else "", words, forbids, topic)
            else:
                self.unclear.append(f"the prose under {section.heading}")

    def _in_blocks(self, section: _Section, forbids: bool | None, topic: str) -> Iterator[Clause]:
        """The items, rows and named paragraphs before a section's first subsection."""
        found = False
        for before, block in zip([None, *section.blocks], section.blocks, strict=False):
            items = _items(block)
            lead = _plain(before) if items and before and before.type == "paragraph" else ""
            if lead.endswith(":") and _ASIDE.fullmatch(lead.rstrip(":")) and found:
                continue
            if forbids is not None and items:
                # A further list, under a line of its own, may as well be of penalties or of what is welcome.
                self.unclear += [lead] * (found and lead.endswith(":"))
                parts = [block] if block.type == "table" else items
                self.unclear += [_plain(part)[:_QUOTED] for part in parts if _contradicts(part, forbids)]
            elif items and not section.level:
                self.background.append(f"the list from “{_plain(items[0])[:_QUOTED]}”")
            for item in items or [block] * (block.type == "paragraph" and not _ASIDE.fullmatch(_named(block)[0])):
                name, words = _named(item)
                # "Allowed: ..." says what it does wherever it stands.
                own = _forbids(name, inside=True)
                own = None if own == forbids else own
                if own is not None or (forbids is not None and words and (name or items)):
                    found = True
                    yield Clause(name if own is None else "", words, bool(forbids if own is None else own), topic)

    def _in_own_words(self, section: _Section) -> Iterator[Clause]:
        """All the items of a list, or all the sections at one level, are clauses as soon as one says what it does."""
        parts = [one for one in section.sections if _says(one, inside=False) is None]
        self.background += [one.heading for one in parts if _BACKGROUND.fullmatch(one.heading)]
        parts = [one for one in parts if not _BACKGROUND.fullmatch(one.heading)]
        leaves = [one for one in parts if one.blocks and not _items(one.blocks[0]) and len(_bold_led(one)) < 2]
        sections = [(one.heading, _words(one)) for one in leaves]
        lists = ([_named(item) for item in _items(block)] for block in section.blocks)
        for rules in [*lists, _bold_led(section), sections]:
            said = [_by_own_words(name, words) for name, words in rules]
            if any(forbids is not None for forbids in said):
                parts = [one for one in parts if rules is not sections or one not in leaves]
                for (name, words), forbids in zip(rules, said, strict=True):
                    if forbids is None:
                        self.unclear.append(name or words)
                    else:
                        yield Clause(name, words, forbids, section.heading)
        for inner in parts:
            found = list(self._in_own_words(inner))
            self.background += [inner.heading] * (not found)
            yield from found


def _are_clauses(sections: Sequence[_Section]) -> bool:
    return any(_says(one, inside=True) is None and not _BACKGROUND.fullmatch(one.heading) for one in sections)


def _with_names(clauses: Sequence[Clause]) -> list[Clause]:
    """One with no name gets its first words, as many as tell it from the others. A repeated name gets its topic."""
    unnamed = {clause.text for clause in clauses if not clause.name}

    def opening(text: str, count: int) -> str:
        return " ".join(text.split()[:count]).rstrip(",.;:")

    def first_words(text: str) -> str:
        counts = range(_WORDS_OF_A_NAME, len(text.split()))
        apart = (n for n in counts if all(opening(text, n) != opening(other, n) for other in unnamed - {text}))
        return opening(text, next(apart, len(text.split())))

    named = [replace(clause, name=clause.name or first_words(clause.text)) for clause in clauses]
    times = Counter(clause.name for clause in named)
    return [replace(c, name=f"{c.topic}: {c.name}") if times[c.name] > 1 and c.topic else c for c in named]
