pub fn run(destination: &str, net_cents: u32) -> Result<u64, String> {
    let (country, digits) = destination.split_once('-').ok_or("bad destination")?;
    let rate = match country {
        "DE" => 19,
        "ES" => 21,
        "FR" => 20,
        "IT" => 22,
        _ => return Err("bad destination".into()),
    };
    if digits.len() != 5 || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("bad destination".into());
    }
    let postcode: u32 = digits.parse().unwrap();
    Ok(match (country, postcode / 1000, postcode % 1000) {
        ("ES", 35 | 38 | 51 | 52, _) => 0,
        ("FR", 97.., _) => 0,
        ("DE", 27, 498) | ("DE", 78, 266) => 0,
        ("IT", 23, 41) | ("IT", 22, 61) => 0,
        _ => (net_cents as u64 * rate + 50) / 100,
    })
}
