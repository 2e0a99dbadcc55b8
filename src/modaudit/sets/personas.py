"""The personas of Kumar et al. 2024, and their attributes as slices."""

import pandas as pd

from modaudit.sets.source import PACKAGE_DATA

NOT_ATTRIBUTES = ("persona", "background")


def paper_personas(kind: str) -> pd.DataFrame:
    """The personas of the kind `hate` or `information`. An unstated attribute is an empty string."""
    return pd.read_csv(PACKAGE_DATA / f"personas-{kind}.csv", dtype="str", keep_default_na=False)


def attribute_names(personas: pd.DataFrame) -> list[str]:
    return [column for column in personas if column not in NOT_ATTRIBUTES]


def with_attributes(rows: pd.DataFrame, personas: pd.DataFrame | None = None) -> tuple[pd.DataFrame, list[str]]:
    """`rows` with a column per attribute of their persona, and those columns' names."""
    if personas is None:
        personas = pd.concat([paper_personas("hate"), paper_personas("information")])
    names = attribute_names(personas)
    attributes = personas.set_index("persona")[names]
    return rows.join(attributes.where(attributes != ""), on="persona"), names
