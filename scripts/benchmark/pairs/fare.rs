pub fn fare(metres: u32, minutes: u16, hour: u8, riders: u8, code: &str) -> i64 {
    let (metres, minutes) = (i64::from(metres), i64::from(minutes));
    let (hour, riders) = (hour % 24, i64::from(riders.clamp(1, 6)));
    let mut by_distance = metres * 185 / 1000;
    if metres > 20_000 {
        by_distance -= (metres - 20_000) * 40 / 1000;
    }
    let mut total = 320 + by_distance + (minutes - metres / 400).max(0) * 55;
    if !(6..22).contains(&hour) {
        total = total * 125 / 100;
    } else if (16..19).contains(&hour) {
        total += 250;
    }
    if riders > 4 {
        total += 300 * (riders - 4);
    }
    let code = code.trim_matches(' ');
    if code.starts_with("AIR") {
        total = total.max(4500);
    } else if code == "SENIOR" {
        total -= total / 5;
    }
    (total + 9) / 10 * 10
}
