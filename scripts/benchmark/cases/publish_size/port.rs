pub fn run(topic: &str, qos: u8, chunks: &[u32]) -> Result<u64, String> {
    if !(1..=65_535).contains(&topic.len()) || topic.contains(['#', '+']) || qos > 2 {
        return Err("bad header".into());
    }
    let payload: u64 = chunks.iter().map(|&size| size as u64).sum();
    let remaining = 2 + topic.len() as u64 + if qos > 0 { 2 } else { 0 } + payload;
    let length_bytes = match remaining {
        0..=127 => 1,
        128..=16_383 => 2,
        16_384..=2_097_151 => 3,
        ..=268_435_455 => 4,
        _ => return Err("packet too large".into()),
    };
    Ok(1 + length_bytes + remaining)
}
