-- Written by `twinfuzz model`, which will replace it. Checksum: d1f94d80cd69
import Upstream
import Port

set_option autoImplicit false
set_option maxRecDepth 10000
set_option synthInstance.maxSize 1000000000
set_option linter.unusedVariables false

namespace Model

def agree {α : Type} [OrderedField α] (start floorFraction multiplier maxExposure threshold rho : α) (prices : List α) : Except Failure Bool := do
  let upstream ← Upstream.run start floorFraction multiplier maxExposure threshold rho prices
  match Port.run start floorFraction multiplier maxExposure threshold rho prices with
  | .ok value =>
    .ok (decide ((upstream.1 = value.1 ∨ absOf (upstream.1 - value.1) ≤ 1 / 1000000 * absOf upstream.1 ∨ absOf (upstream.1 - value.1) ≤ 1 / 1000000 * absOf value.1) ∧ (upstream.2 = value.2 ∨ absOf (upstream.2 - value.2) ≤ 1 / 1000000 * absOf upstream.2 ∨ absOf (upstream.2 - value.2) ≤ 1 / 1000000 * absOf value.2)))
  | .error _ => .ok false

theorem equivalent {α : Type} [OrderedField α] (start floorFraction multiplier maxExposure threshold rho : α) (prices : List α)
    (h1 : 1 ≤ start)
    (h2 : start ≤ 1000000)
    (h3 : 0 ≤ floorFraction)
    (h4 : floorFraction ≤ 1)
    (h5 : 0 ≤ multiplier)
    (h6 : multiplier ≤ 8)
    (h7 : 0 ≤ maxExposure)
    (h8 : maxExposure ≤ 1)
    (h9 : 1 / 1000 ≤ threshold)
    (h10 : threshold ≤ 5 / 10)
    (h11 : 9 / 10 ≤ rho)
    (h12 : rho ≤ 11 / 10)
    (h13 : (prices.length : Int) ≤ 24)
    (h14 : ∀ item ∈ prices, 20 ≤ item ∧ item ≤ 500) :
    agree start floorFraction multiplier maxExposure threshold rho prices = .ok true := by
  sorry

end Model
