"""What the runner needs from anything that answers texts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from modaudit.core.schema import Schema
from modaudit.core.verdicts import Reply

Answer = TypeVar("Answer", bound=Reply)


class Limits(Schema):
    """How hard an endpoint may be used. None of it changes an answer."""

    concurrency: PositiveInt = 8
    requests_per_minute: PositiveFloat | None = None
    tokens_per_minute: PositiveFloat | None = None
    max_calls: NonNegativeInt | None = None
    retries: NonNegativeInt = 6
    backoff: NonNegativeFloat = 1
    """Seconds before the first retry. It doubles with each."""
    timeout: PositiveFloat = 60


class Price(Schema):
    """In dollars, by tokens, texts or time."""

    input: NonNegativeFloat | None = None
    """Per million tokens, like `output`."""
    output: NonNegativeFloat = 0
    per_thousand: NonNegativeFloat | None = None
    """Of texts, as the service counts them."""
    per_hour: NonNegativeFloat | None = None
    """Of the machine that runs a local model."""

    @model_validator(mode="after")
    def _one_basis(self) -> Self:
        if (self.input, self.per_thousand, self.per_hour).count(None) != 2 or (self.output and self.input is None):
            raise ValueError("give one of `input` (with `output`), `per_thousand` and `per_hour`")
        return self

    def of_tokens(self, sent: int, received: int) -> float:
        return (sent * (self.input or 0) + received * self.output) / 1e6


class TryAgain(Exception):
    """A call failed in a way that may pass."""

    def __init__(self, cause: str, wait: float | None = None, *, unreachable: bool = False) -> None:
        super().__init__(cause)
        self.wait, self.unreachable = wait, unreachable


class Amended(Exception):
    """A call failed for a reason that the worker has now removed, so the next one uses up no retry."""


class Rejected(Exception):
    """A call failed because of a text in it, and would fail again."""


class Worker(ABC, Generic[Answer]):
    """Anything that answers a batch of texts: a moderator, a judge or a generator."""

    answer_type: type[Answer]
    stable: bool = False
    """Whether `identity` pins the answers. If not, they are reused only to resume a run."""
    cached: bool = True
    portable: bool = True
    """Whether its batches are worth sending to a cluster."""
    batch_rows: int = 64
    batch_tokens: int | None = None
    """With padding. If set, texts are sorted by `lengths` and batches are filled to it."""
    pieces: int = 1
    """Into how many each batch is cut. The loop doubles it when memory runs out."""
    truncation: str = "texts are over the model's length. Only their start was read."
    """What a truncated answer means, after their number."""
    readable_form: str = "Check that it is the kind of model that its entry describes."
    """What to tell a user whose replies cannot be read."""
    state: str = ""
    """What else than `identity` must be unchanged for an unfinished run to be resumed."""
    host: str | None = None
    """Where the texts go, for an endpoint. Its calls run concurrently, within `limits`."""
    key_variable: str | None = None
    """The environment variable whose key goes there too."""
    expected_model: str | None = None
    """The name that an endpoint is asked for. If set, all of a run's replies must name one and the same model."""
    limits: Limits = Limits()
    price: Price | None = None
    reply_tokens: int = 0
    """The most tokens that an endpoint may answer with, per text."""
    requests_per_call: int = 1
    """How many requests an endpoint gets for one batch."""
    may_need_fewer: bool = False
    """Whether that is only the most, since some requests depend on the answer to another."""
    probe: str = "Hello.\nGood morning."
    """A text that no endpoint has reason to reject. A generator reads its second line."""
    reading: int = 1
    """Raised when a fault in reading replies is mended. Answers stored before then must pass `still_holds`."""
    has_answered: bool = False
    """Set by the runner when the cache holds answers from it: it works, even if all the texts left make it fail."""
    has_been_called: bool = False
    """Set by the loop, in each process."""

    @abstractmethod
    def __call__(self, texts: Sequence[str]) -> list[Answer]:
        """One answer per text, in order."""

    def identity(self) -> dict[str, Any]:
        """Everything but the text that changes the answer. Never a secret."""
        return {"adapter": f"{type(self).__module__}.{type(self).__qualname__}"}

    def warm_up(self) -> bool:
        """Load what a call needs, so that it is not timed. If false, a local worker's first call is not timed."""
        return False

    def billed_units(self, texts: Sequence[str]) -> int:
        """How many texts a price `per_thousand` counts these as."""
        return len(texts) * self.requests_per_call

    def still_holds(self, answer: Answer) -> bool:
        """Whether an answer that was stored under an earlier `reading` may be served. If not, it is asked for again."""
        return True

    def checked(self, answers: list[Answer]) -> list[Answer]:
        """Its answers, new or stored, as the rest of a run may rely on them."""
        return answers

    def lengths(self, texts: Sequence[str]) -> list[int]:
        """Each text's cost in tokens. Without a tokenizer, a token is taken as four bytes."""
        return [len(text.encode()) // 4 + 1 for text in texts]

    def padding_share(self) -> float:
        """The share of `batch_tokens` that may be padding, before another pass is cheaper."""
        return 1

    def resize_batches(self, *, rows: int | None, tokens: int | None) -> None:
        """Apply the user's sizes. A worker that takes one text a call, or has no token budget, stays so."""
        if rows and self.batch_rows > 1:
            self.batch_rows = rows
        if tokens and self.batch_tokens:
            self.batch_tokens = tokens
