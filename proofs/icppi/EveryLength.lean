-- The statement is model-written. `Proof.lean` proves it.
import Upstream
import Port

namespace Model

/-- Over the reals the two sides return exactly the same, for any number of periods. The manifest bounds that number only
because floats overflow. -/
theorem equal_for_every_length {α : Type} [OrderedField α] (start floorFraction multiplier maxExposure threshold rho : α)
    (prices : List α) (hRho : rho ≠ 0) (hPrices : ∀ price ∈ prices, price ≠ 0) :
    ∃ result, Upstream.run start floorFraction multiplier maxExposure threshold rho prices = .ok result ∧
      Port.run start floorFraction multiplier maxExposure threshold rho prices = .ok result := by
  sorry

end Model
