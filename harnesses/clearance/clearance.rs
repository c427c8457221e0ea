//! Whether an operator may act on a file. Money is a whole number of 10^-14, as in the solver's model.

const LIMIT: i128 = 100_000_000_000_000_000;

pub enum Decision {
    Allow,
    Deny,
}

fn units(amount: &str) -> i128 {
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    format!("{whole}{fraction:0<14}").parse().expect("an amount is a decimal number")
}

pub fn decide(file_cls: u8, op_cls: Option<u8>, amount: &str) -> Decision {
    match op_cls {
        Some(op_cls) if file_cls <= op_cls && units(amount) <= LIMIT => Decision::Allow,
        _ => Decision::Deny,
    }
}
