pub fn run(votes: &[u32], seats: u8) -> Result<Vec<u32>, String> {
    let total: u64 = votes.iter().map(|&count| count as u64).sum();
    if total < 10_000 || !(9..=99).contains(&seats) {
        return Err("not a council election".into());
    }
    let admitted: Vec<usize> = (0..votes.len()).filter(|&party| votes[party] as u64 * 100 > total * 5).collect();
    if admitted.is_empty() {
        return Err("no party reaches the threshold".into());
    }
    let mut won = vec![0u32; votes.len()];
    for _ in 0..seats {
        let mut best = admitted[0];
        for &party in &admitted[1..] {
            if votes[party] as u64 * (won[best] + 1) as u64 > votes[best] as u64 * (won[party] + 1) as u64 {
                best = party;
            }
        }
        won[best] += 1;
    }
    Ok(won)
}
