"""How large a user's input may be. Each limit is well above what an audit needs, and docs/files.md lists them."""

from dataclasses import dataclass

from modaudit.core.errors import InputError


@dataclass(frozen=True)
class InputLimit:
    most: int
    unit: str
    advice: str

    def check(self, amount: int, subject: object) -> None:
        if amount > self.most:
            raise self.error(subject)

    def error(self, subject: object) -> InputError:
        return InputError(f"{subject} is over the limit of {self.most:,} {self.unit}. {self.advice}")


TEXT_LENGTH = InputLimit(1_000_000, "characters", "Shorten the text, or leave its row out.")
FILE_SIZE = InputLimit(2 * 2**30, "bytes once decompressed", "Split the file.")
WORKBOOK_SIZE = InputLimit(2**30, "bytes in an unpacked workbook", "Save the sheet as CSV.")
COLUMNS = InputLimit(10_000, "columns", "Export only the columns that the audit needs.")
NESTING = InputLimit(100, "levels of nesting", "Export flat records.")
SLICES = InputLimit(100, "columns to slice by", "Pass --by fewer times.")
SLICE_VALUES = InputLimit(2_000, "values in a slice", "Choose slices with --by.")
CLASSES = InputLimit(200, "classes", "Merge classes with --label-map.")
