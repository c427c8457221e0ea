pub fn run(refspec: &str) -> Result<(String, bool), String> {
    let forced = refspec.starts_with('+');
    let rest = &refspec[forced as usize..];
    let target = rest.split_once(':').map_or(rest, |(_, target)| target);
    if target.contains([':', ' ']) || target.contains("..") || target.ends_with('/') || target.ends_with(".lock") {
        return Err("bad ref".into());
    }
    if target.starts_with("refs/") && !target.starts_with("refs/heads/") {
        return Err("not a branch".into());
    }
    let branch = target.trim_start_matches("refs/heads/");
    if branch.is_empty() {
        return Err("no branch".into());
    }
    Ok((branch.to_string(), forced))
}
