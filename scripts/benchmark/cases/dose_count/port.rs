pub fn run(bottle_ml: f64, dose_ml: f64, per_day: u8) -> Result<(u32, u32), String> {
    if !((5.0..=1000.0).contains(&bottle_ml) && (0.15..=30.0).contains(&dose_ml)) {
        return Err("volume out of range".into());
    }
    if !(1..=6).contains(&per_day) {
        return Err("bad schedule".into());
    }
    let doses = ((bottle_ml - bottle_ml % dose_ml) / dose_ml).round() as u32;
    Ok((doses, doses / per_day as u32))
}
