pub fn run(name: &str, width: u8) -> Result<String, String> {
    if !(32..=120).contains(&width) {
        return Err("bad width".into());
    }
    if name.bytes().any(|byte| byte == b'/' || !(b' '..=b'~').contains(&byte)) {
        return Err("bad name".into());
    }
    let width = width as usize;
    if name.len() <= width {
        return Ok(name.to_string());
    }
    let Some((stem, extension)) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) else {
        return Ok(format!("{}~", &name[..width - 1]));
    };
    let fixed = extension.len() + 2;
    let kept = width.saturating_sub(fixed);
    Ok(format!("{}~.{extension}", &stem[..kept]))
}
