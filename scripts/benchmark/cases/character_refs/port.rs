fn decode(body: &str) -> Option<char> {
    let number = match body {
        "amp" => return Some('&'),
        "lt" => return Some('<'),
        "gt" => return Some('>'),
        "quot" => return Some('"'),
        _ => body.strip_prefix('#')?,
    };
    let (digits, radix, longest) = match number.strip_prefix(['x', 'X']) {
        Some(digits) => (digits, 16, 6),
        None => (number, 10, 7),
    };
    if digits.len() > longest || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return None;
    }
    Some(match u32::from_str_radix(digits, radix).ok()? {
        0 => '\u{fffd}',
        code @ 0x91..=0x97 => ['‘', '’', '“', '”', '•', '–', '—'][code as usize - 0x91],
        code => char::from_u32(code).unwrap_or('\u{fffd}'),
    })
}

pub fn run(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or("").to_string();
    for piece in pieces {
        let decoded = piece.split_once(';').and_then(|(body, rest)| Some((decode(body)?, rest)));
        let (character, rest) = decoded.unwrap_or(('&', piece));
        plain.push(character);
        plain.push_str(rest);
    }
    plain
}
