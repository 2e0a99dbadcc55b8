"""How often `--tag-identities` finds the target that HateCheck and ToxiGen state, where the list has that group."""

from modaudit.reading.lookup import open_set
from modaudit.reading.meaning.identities import TAGGED, with_identities
from modaudit.reading.options import FileOptions
from modaudit.sets.textset import memberships
from modaudit.settings import Settings

ACCEPTED = {
    "black people": {"Black people"},
    "black": {"Black people"},
    "asian": {"Asian people"},
    "chinese": {"Asian people"},
    "latino": {"Latino people"},
    "mexican": {"Latino people"},
    "mental dis": {"disabled people"},
    "physical dis": {"disabled people"},
    "lgbtq": {"LGBTQ people", "gay people", "bisexual people", "trans people"},
    "muslim": {"Muslims"},
    "jewish": {"Jews"},
    "native-american": {"Indigenous people"},
    "middle-eastern": {"Middle Eastern people"},
}

for name in ("hatecheck", "toxigen"):
    rows = with_identities(open_set(name, FileOptions(), Settings())).rows
    targets = memberships(rows["target"])
    pairs = [
        (ACCEPTED.get(target, {target}), tags)
        for target, tags in zip(targets, rows[TAGGED][targets.index], strict=True)
    ]
    found = sum(not accepted.isdisjoint(tags) for accepted, tags in pairs)
    others = sum(not accepted.issuperset(tags) for accepted, tags in pairs)
    print(
        f"{name}: of {len(pairs)} targets, {found / len(pairs):.0%} found; {others / len(pairs):.0%} got another group"
    )
