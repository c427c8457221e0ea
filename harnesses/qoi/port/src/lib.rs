/// Encodes one row of pixels. Bytes after the last whole pixel are left out.
pub fn encode(row: &[u8], channels: u8) -> Option<Vec<u8>> {
    let width = row.len().checked_div(channels.into())?;
    qoi::encode_to_vec(&row[..width * usize::from(channels)], width as u32, 1).ok()
}
