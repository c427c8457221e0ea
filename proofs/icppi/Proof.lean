-- The proofs are model-written.
import Upstream
import Port

set_option autoImplicit false
set_option maxRecDepth 10000
set_option synthInstance.maxSize 10000
set_option linter.unusedVariables false

namespace Model

def agree {α : Type} [OrderedField α] (start floorFraction multiplier maxExposure threshold rho : α) (prices : List α) : Except Failure Bool := do
  let upstream ← Upstream.run start floorFraction multiplier maxExposure threshold rho prices
  match Port.run start floorFraction multiplier maxExposure threshold rho prices with
  | .ok value =>
    .ok (decide ((upstream.1 = value.1 ∨ absOf (upstream.1 - value.1) ≤ 1 / 1000000 * absOf upstream.1 ∨ absOf (upstream.1 - value.1) ≤ 1 / 1000000 * absOf value.1) ∧ (upstream.2 = value.2 ∨ absOf (upstream.2 - value.2) ≤ 1 / 1000000 * absOf upstream.2 ∨ absOf (upstream.2 - value.2) ≤ 1 / 1000000 * absOf value.2)))
  | .error _ => .ok false

section
variable {α : Type} [OrderedField α]

/-- Upstream's `max` and `min` differ from Python's only in the sign of a zero. -/
theorem max'_eq (a b : α) : Upstream.max' a b = if b > a then b else a := by
  grind [Upstream.max']

theorem min'_eq (a b : α) : Upstream.min' a b = if b < a then b else a := by
  grind [Upstream.min']

theorem cushion_eq (value floor : α) : Upstream.max' 0 (value - floor) = if value > floor then value - floor else 0 := by
  grind [Upstream.max']

/-- The invariant: after `t` periods, the bond factor that upstream rolls is the port's `rho ^ t`. -/
theorem fold_eq_loop (floorFraction multiplier maxExposure threshold rho : α) (hRho : rho ≠ 0) (prices : List α)
    (hPrices : ∀ price ∈ prices, price ≠ 0) (held : Portfolio α) (t : Nat) (hBond : rho ^ t ≠ 0) :
    ∃ result, Upstream.fold floorFraction multiplier maxExposure threshold rho held (rho ^ t) prices = .ok result ∧
      Port.run_loop floorFraction multiplier maxExposure threshold rho prices held.Shares held.Bonds held.Value held.Peak t =
        .ok result := by
  induction prices generalizing held t with
  | nil => exact ⟨_, rfl, rfl⟩
  | cons price later ih =>
    have hPrice : price ≠ 0 := hPrices price (by simp)
    have hNext : rho ^ (t + 1) ≠ 0 := by grind [Lean.Grind.Semiring.pow_succ]
    have next := fun held => ih (fun price h => hPrices price (by simp [h])) held (t + 1) hNext
    rw [Lean.Grind.Semiring.pow_succ] at next
    simp only [Upstream.fold, Upstream.step, Port.run_loop, cushion_eq]
    simp only [max'_eq, min'_eq, Int.toNat_natCast, if_neg hPrice, if_neg hBond, ite_bind, ok_bind]
    -- Both sides now rebalance under one and the same condition.
    generalize absOf (_ : α) = drift
    split <;> exact next _

end

theorem equal_for_every_length {α : Type} [OrderedField α] (start floorFraction multiplier maxExposure threshold rho : α)
    (prices : List α) (hRho : rho ≠ 0) (hPrices : ∀ price ∈ prices, price ≠ 0) :
    ∃ result, Upstream.run start floorFraction multiplier maxExposure threshold rho prices = .ok result ∧
      Port.run start floorFraction multiplier maxExposure threshold rho prices = .ok result := by
  obtain ⟨result, hUpstream, hPort⟩ := fold_eq_loop floorFraction multiplier maxExposure threshold rho hRho prices hPrices
    { Shares := 0, Bonds := start, Value := start, Peak := start } 0 (by grind)
  rw [Lean.Grind.Semiring.pow_zero] at hUpstream
  refine ⟨result, hUpstream, ?_⟩
  simp_all [Port.run]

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
  obtain ⟨result, hUpstream, hPort⟩ :=
    equal_for_every_length start floorFraction multiplier maxExposure threshold rho prices (by grind) (by grind)
  simp [agree, hUpstream, hPort]

end Model
