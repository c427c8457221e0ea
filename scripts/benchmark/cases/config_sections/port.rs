struct Block {
    active: bool,
    taken: bool,
    ended: bool,
}

pub fn run(text: &str, flags: &[String]) -> Result<Vec<String>, String> {
    let mut kept = Vec::new();
    let mut blocks: Vec<Block> = Vec::new();
    for line in text.split('\n') {
        let (word, flag) = line.split_once(' ').unwrap_or((line, ""));
        let is_set = || flags.iter().any(|known| known == flag);
        match word {
            "#if" => blocks.push(Block { active: is_set(), taken: is_set(), ended: false }),
            "#elif" => {
                let block = blocks.last_mut().filter(|block| !block.ended).ok_or("misplaced branch")?;
                block.active = !block.taken && is_set();
                block.taken |= block.active;
            }
            "#else" => {
                let block = blocks.last_mut().filter(|block| !block.ended).ok_or("misplaced branch")?;
                block.active = !block.taken;
                block.ended = true;
            }
            "#endif" => {
                blocks.pop().ok_or("misplaced #endif")?;
            }
            _ if !line.is_empty() && blocks.iter().all(|block| block.active) => kept.push(line.to_string()),
            _ => {}
        }
    }
    if !blocks.is_empty() {
        return Err("missing #endif".into());
    }
    Ok(kept)
}
