"""`upstream.fs` as a loop, with the bond factor in closed form, as a proof by induction wants it."""


def run(
    start: float,
    floor_fraction: float,
    multiplier: float,
    max_exposure: float,
    threshold: float,
    rho: float,
    prices: list[float],
) -> tuple[float, float]:
    shares, bonds = 0.0, start
    value = peak = start
    for t, price in enumerate(prices):
        bond = rho**t
        exposure = shares * price
        value = exposure + bonds * bond
        peak = max(peak, value)
        floor = floor_fraction * peak
        cushion = value - floor if value > floor else 0.0
        target = min(multiplier * cushion, max_exposure * value)
        if abs(exposure - target) > threshold * value:
            shares = target / price
            bonds = (value - target) / bond
    return value, peak
