pub fn run(cents: u32, rate_millionths: u32) -> Result<f64, String> {
    if !(1_000..=5_000_000).contains(&cents) {
        return Err("amount out of range".into());
    }
    if !(200_000..=4_000_000).contains(&rate_millionths) {
        return Err("rate out of range".into());
    }
    let amount = cents as f64 / 100.0 * (rate_millionths as f64 / 1_000_000.0);
    Ok((amount * 1000.0).round_ties_even() / 1000.0)
}
