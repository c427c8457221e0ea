-- Written by `twinfuzz model`, which will replace it. Checksum: 3e79fd5e1283
import Support

set_option autoImplicit false
set_option maxRecDepth 10000
set_option synthInstance.maxSize 1000000000
set_option linter.unusedVariables false

namespace Model.Upstream

-- From the language's library.
def max' {α : Type} [OrderedField α] (a b : α) : α :=
  if b < a ∨ a = b ∧ b < 0 then a else b

-- From the language's library.
def min' {α : Type} [OrderedField α] (a b : α) : α :=
  if a < b ∨ a = b ∧ a < 0 then a else b

-- From harnesses/icppi/upstream.fs.
def step {α : Type} [OrderedField α] (floorFraction multiplier maxExposure threshold : α) (held : Portfolio α) (b price : α) : Except Failure (Portfolio α) := do  -- line 21
  let exposure := held.Shares * price
  let value := exposure + held.Bonds * b  -- line 22
  let peak := max' held.Peak value  -- line 23
  let cushion := max' (0 : α) (value - floorFraction * peak)  -- line 24
  let target := min' (multiplier * cushion) (maxExposure * value)  -- line 25
  if absOf (exposure - target) > threshold * value then  -- line 27
    if price = 0 then .error .notFinite else  -- line 28
    if b = 0 then .error .notFinite else
    .ok { Shares := target / price, Bonds := (value - target) / b, Value := value, Peak := peak }
  else
    .ok { held with Value := value, Peak := peak }  -- line 30

-- From harnesses/icppi/upstream.fs.
def fold {α : Type} [OrderedField α] (floorFraction multiplier maxExposure threshold rho : α) (held : Portfolio α) (b : α) (remaining : List α) : Except Failure (α × α) := do  -- line 33
  match remaining with
  | [] => .ok (held.Value, held.Peak)  -- line 34
  | price :: later =>
    let value' ← step floorFraction multiplier maxExposure threshold held b price  -- line 35
    fold floorFraction multiplier maxExposure threshold rho value' (b * rho) later
termination_by structural remaining

-- From harnesses/icppi/upstream.fs.
def run {α : Type} [OrderedField α] (start floorFraction multiplier maxExposure threshold rho : α) (prices : List α) : Except Failure (α × α) := do  -- line 11
  fold floorFraction multiplier maxExposure threshold rho ({ Shares := 0, Bonds := start, Value := start, Peak := start } : Portfolio α) (1 : α) prices  -- line 37

end Model.Upstream
