pub fn run(hand: &str) -> Result<String, String> {
    let cards: Vec<&[u8]> = hand.split(' ').map(str::as_bytes).collect();
    if cards.len() != 5 || (1..5).any(|at| cards[..at].contains(&cards[at])) {
        return Err("a hand has five different cards".into());
    }
    let mut ranks = Vec::new();
    for card in &cards {
        let [rank, b'c' | b'd' | b'h' | b's'] = card else {
            return Err("bad card".into());
        };
        ranks.push(b"23456789TJQKA".iter().position(|known| known == rank).ok_or("bad card")?);
    }
    ranks.sort();
    let mut shape: Vec<usize> = ranks.chunk_by(|a, b| a == b).map(|equal| equal.len()).collect();
    shape.sort();
    let flush = cards.iter().all(|card| card[1] == cards[0][1]);
    let straight = ranks[4] - ranks[0] == 4;
    let name = match shape[..] {
        [1, 4] => "four of a kind",
        [2, 3] => "full house",
        [1, 1, 3] => "three of a kind",
        [1, 2, 2] => "two pair",
        [1, 1, 1, 2] => "pair",
        _ if straight && flush => "straight flush",
        _ if straight => "straight",
        _ if flush => "flush",
        _ => "high card",
    };
    Ok(name.into())
}
