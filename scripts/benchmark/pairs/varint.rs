pub struct Malformed;

/// Adds up the base-128 varints in a message.
pub fn sum(data: &[u8]) -> Result<u64, Malformed> {
    let mut total = 0u64;
    for varint in data.split_inclusive(|&byte| byte < 0x80) {
        if varint.len() > 10 || varint[varint.len() - 1] >= 0x80 {
            return Err(Malformed);
        }
        let digits = varint.iter().rev();
        total = total.wrapping_add(digits.fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)));
    }
    Ok(total)
}
