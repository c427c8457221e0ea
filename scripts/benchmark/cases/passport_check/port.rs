fn day_number(text: &str) -> Result<i32, String> {
    let fits = |(at, byte): (usize, u8)| if at == 4 || at == 7 { byte == b'-' } else { byte.is_ascii_digit() };
    if text.len() != 10 || !text.bytes().enumerate().all(fits) {
        return Err("bad date".into());
    }
    let number = |digits: &str| digits.parse::<i32>().unwrap();
    let (year, month, day) = (number(&text[..4]), number(&text[5..7]) as usize, number(&text[8..]));
    let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let lengths = [31, 28 + leap as i32, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    if year == 0 || !(1..=12).contains(&month) || day < 1 || day > lengths[month - 1] {
        return Err("bad date".into());
    }
    let past = year - 1;
    Ok(past * 365 + past / 4 - past / 100 + past / 400 + lengths[..month - 1].iter().sum::<i32>() + day)
}

pub fn run(arrival: &str, nights: u16, expiry: &str) -> Result<bool, String> {
    if !(1..=90).contains(&nights) {
        return Err("the stay needs a visa".into());
    }
    let departure = day_number(arrival)? + nights as i32;
    Ok(day_number(expiry)? - departure >= 183)
}
