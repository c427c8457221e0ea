#[derive(Debug, Clone, PartialEq)]
pub struct Tariff {
    pub standing_cents: u32,
    pub unit_cents: u16,
}

pub fn run(kwh: u32, current_cents: u32, tariffs: &[Tariff]) -> Result<Option<(u16, i64)>, String> {
    if !(500..=50_000).contains(&kwh) {
        return Err("not a household".into());
    }
    if tariffs.iter().any(|tariff| !(5..=200).contains(&tariff.unit_cents)) {
        return Err("implausible unit price".into());
    }
    let saving = |tariff: &Tariff| current_cents as i64 - tariff.standing_cents as i64 - tariff.unit_cents as i64 * kwh as i64;
    let best = tariffs.iter().max_by_key(|tariff| saving(tariff));
    Ok(best.map(|tariff| (tariff.unit_cents, saving(tariff))).filter(|&(_, saved)| saved >= 2500))
}
