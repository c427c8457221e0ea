"""Whether an operator may act on a file."""

from decimal import Decimal
from enum import Enum
from typing import Optional

LIMIT = Decimal(1000)


class Decision(Enum):
    ALLOW = "allow"
    DENY = "deny"


def decide(file_cls: int, op_cls: Optional[int], amount: Decimal) -> Decision:
    """Denies an operator who has no class or one below the file's, and any amount above the limit."""
    if op_cls is None or file_cls > op_cls or amount > LIMIT:
        return Decision.DENY
    return Decision.ALLOW
