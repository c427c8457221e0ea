//! Solver output, replayed through the binary. What each text reads as is tested in
//! `crates/solver`; these tests cover the way from there to the report, and the real solvers.

mod provers;
mod replaying;

use crate::support::{Project, Report};

/// Every parameter has a default, so an input holds just those that a model binds.
const ECHO: &str = r#"
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Optional, Union


class Tier(Enum):
    basic = 0
    gold = 1


@dataclass
class Order:
    qty: int
    tier: Tier


@dataclass
class Circle:
    radius: int


@dataclass
class Rect:
    width: int
    height: int


def run(x: int = 0, unit_price: int = 0, flag: bool = False, rate: float = 0.0, gain: float = 0.0, label: str = "",
        data: bytes = b"", xs: list[int] = [], xs_len: int = 0, coupon: Optional[int] = None,
        pair: tuple[int, bool] = (0, False), order: Order = Order(0, Tier.basic), orders: list[Order] = [],
        level: Tier = Tier.basic, shape: Union[Circle, Rect] = Circle(0), seen: frozenset[int] = frozenset(),
        prices: dict[str, int] = {}, amount: Decimal = Decimal(0), share: Fraction = Fraction(0)) -> int:
    return 0
"#;

/// Replays each output as a file of its own.
fn replay<T: AsRef<[u8]>>(outputs: &[T], flags: &str) -> Report {
    let project = Project::new(&[("echo.py", ECHO)]);
    let mut words = format!("replay echo.py:run echo.py:run {flags}");
    for (index, output) in outputs.iter().enumerate() {
        project.write(format!("{index}.txt"), output);
        words += &format!(" --input {index}.txt");
    }
    project.report(&words)
}
