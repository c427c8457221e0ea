/// Constant-proportion portfolio insurance whose floor follows the high-water mark.
module Icppi

type private Portfolio =
    { Shares: float
      Bonds: float
      Value: float
      Peak: float }

/// The final value and the high-water mark. Everything starts in bonds, which grow by `rho` each period.
let run
    (start: float)
    (floorFraction: float)
    (multiplier: float)
    (maxExposure: float)
    (threshold: float)
    (rho: float)
    (prices: float list)
    : float * float =
    let step (held: Portfolio) (b: float) (price: float) =
        let exposure = held.Shares * price
        let value = exposure + held.Bonds * b
        let peak = max held.Peak value
        let cushion = max 0.0 (value - floorFraction * peak)
        let target = min (multiplier * cushion) (maxExposure * value)

        if abs (exposure - target) > threshold * value then
            { Shares = target / price; Bonds = (value - target) / b; Value = value; Peak = peak }
        else
            { held with Value = value; Peak = peak }

    let rec fold held b remaining =
        match remaining with
        | [] -> held.Value, held.Peak
        | price :: later -> fold (step held b price) (b * rho) later

    fold { Shares = 0.0; Bonds = start; Value = start; Peak = start } 1.0 prices
