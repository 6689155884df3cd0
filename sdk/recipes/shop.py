"""Stands for the rest of your application: a bank, and the rules for refunds."""

import tomllib
import uuid
from pathlib import Path

RULES = Path(__file__).with_name("refunds.toml").read_bytes()
LIMIT: int = tomllib.loads(RULES.decode())["needs_approval_above"]

refunded: dict[str, int] = {}


def pay_back(order: str, amount: int) -> str:
    """Returns the bank's receipt."""
    refunded[order] = amount
    return f"rf_{uuid.uuid4().hex[:8]}"
