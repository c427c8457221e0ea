use std::collections::BTreeMap;

pub fn run(text: &str) -> Result<BTreeMap<u32, u8>, String> {
    let (mut memory, mut base) = (BTreeMap::new(), 0);
    for line in text.split('\n').filter(|line| !line.is_empty()) {
        let digits = line.strip_prefix(':').ok_or("bad record")?;
        let is_hex = digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'));
        if !is_hex || digits.len() < 10 || digits.len() % 2 == 1 {
            return Err("bad record".into());
        }
        let starts = (0..digits.len()).step_by(2);
        let record: Vec<u8> = starts.map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect();
        if record[0] as usize != record.len() - 5 {
            return Err("bad length".into());
        }
        if record.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte)) != 0 {
            return Err("bad checksum".into());
        }
        let offset = u16::from_be_bytes([record[1], record[2]]) as u32;
        match (record[3], &record[4..record.len() - 1]) {
            (0, data) => {
                for (at, &byte) in data.iter().enumerate() {
                    memory.insert(base + (offset + at as u32) % 0x10000, byte);
                }
            }
            (1, _) => break,
            (2, &[high, low]) => base = u16::from_be_bytes([high, low]) as u32 * 16,
            _ => return Err("unsupported record".into()),
        }
    }
    Ok(memory)
}
