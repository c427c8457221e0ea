fn total(days: &[u16]) -> u32 {
    days.iter().map(|&driven| driven as u32).sum()
}

pub fn run(minutes: &[u16]) -> Option<(usize, String)> {
    for (day, &driven) in minutes.iter().enumerate() {
        let week = &minutes[day.saturating_sub(6)..=day];
        if driven > 600 {
            return Some((day, "daily".into()));
        }
        if week.iter().filter(|&&other| other > 540).count() > 2 {
            return Some((day, "extensions".into()));
        }
        if total(week) > 56 * 60 {
            return Some((day, "weekly".into()));
        }
        if total(&minutes[day.saturating_sub(13)..=day]) >= 90 * 60 {
            return Some((day, "fortnightly".into()));
        }
    }
    None
}
