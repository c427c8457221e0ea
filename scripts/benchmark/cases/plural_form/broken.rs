pub fn run(locale: &str, count: u64) -> Result<String, String> {
    let language = locale.split(['-', '_']).next().unwrap_or("");
    let (ones, tens) = (count % 10, count % 100);
    let category = match language {
        "en" | "de" | "nl" | "pl" if count == 1 => "one",
        "en" | "de" | "nl" => "other",
        "pl" if (2..=4).contains(&ones) && !(12..=14).contains(&tens) => "few",
        "pl" => "many",
        "br" => match ones {
            _ if matches!(tens / 10, 1 | 7 | 9) => "other",
            1 => "one",
            2 => "two",
            3 | 4 | 9 => "few",
            _ => "other",
        },
        _ => return Err("unknown language".into()),
    };
    Ok(category.into())
}
