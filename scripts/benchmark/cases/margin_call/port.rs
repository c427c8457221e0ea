#[derive(Debug, Clone, PartialEq)]
pub enum Standing {
    Good,
    Restricted,
    Call,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Position {
    pub shares: i32,
    pub price_cents: u32,
}

pub fn run(cash_cents: i64, positions: &[Position]) -> Standing {
    let (mut equity, mut required) = (cash_cents as i128, 0);
    for position in positions {
        let shares = position.shares as i128;
        let value = shares * position.price_cents as i128;
        equity += value;
        required += if shares >= 0 { value * 25 / 100 } else { (-value * 30 / 100).max(-shares * 500) };
    }
    if equity < 200_000 {
        Standing::Restricted
    } else if equity >= required {
        Standing::Good
    } else {
        Standing::Call
    }
}
