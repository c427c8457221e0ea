pub fn run(payload: &[u8]) -> Vec<u8> {
    let mut frame = Vec::new();
    let mut pieces = payload.split(|&byte| byte == 0).peekable();
    while let Some(piece) = pieces.next() {
        for block in piece.chunks(254) {
            frame.push(block.len() as u8 + 1);
            frame.extend_from_slice(block);
        }
        if piece.is_empty() || (piece.len() % 254 == 0 && pieces.peek().is_some()) {
            frame.push(1);
        }
    }
    frame.push(0);
    frame
}
