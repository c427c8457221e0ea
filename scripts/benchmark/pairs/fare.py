def fare(metres: int, minutes: int, hour: int, riders: int, code: str) -> int:
    """A taxi fare in cents: twenty lines of arithmetic and branches, with no loop."""
    hour %= 24
    riders = max(1, min(riders, 6))
    by_distance = metres * 185 // 1000
    if metres > 20_000:
        by_distance -= (metres - 20_000) * 40 // 1000
    by_time = max(0, minutes - metres // 400) * 55
    total = 320 + by_distance + by_time
    if hour >= 22 or hour < 6:
        total = total * 125 // 100
    elif 16 <= hour < 19:
        total += 250
    if riders > 4:
        total += 300 * (riders - 4)
    code = code.strip(" ")
    if code.startswith("AIR"):
        total = max(total, 4500)
    elif code == "SENIOR":
        total -= total // 5
    return (total + 9) // 10 * 10
