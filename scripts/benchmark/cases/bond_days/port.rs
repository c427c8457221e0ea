#[derive(Debug, Clone, PartialEq)]
pub struct Date {
    pub year: u16,
    pub month: u8,
    pub day: u8,
}

fn month_length(date: &Date) -> u8 {
    match date.month {
        2 => 28 + (date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0)) as u8,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    }
}

fn ends_february(date: &Date) -> bool {
    date.month == 2 && date.day == month_length(date)
}

pub fn run(start: &Date, end: &Date, end_of_month: bool) -> Result<i32, String> {
    for date in [start, end] {
        if !(1970..=2199).contains(&date.year) || date.day == 0 || date.day > month_length(date) {
            return Err("bad date".into());
        }
    }
    if (start.year, start.month, start.day) >= (end.year, end.month, end.day) {
        return Err("empty period".into());
    }
    let (mut first, mut last) = (start.day as i32, end.day as i32);
    if end_of_month && ends_february(start) {
        if ends_february(end) {
            last = 30;
        }
        first = 30;
    }
    if last == 31 && first >= 30 {
        last = 30;
    }
    let months = 12 * (end.year as i32 - start.year as i32) + end.month as i32 - start.month as i32;
    Ok(30 * months + last - first.min(30))
}
