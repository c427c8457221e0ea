-- Written by `twinfuzz model`, which will replace it. Checksum: 166779921a0c
import Support

set_option autoImplicit false
set_option maxRecDepth 10000
set_option synthInstance.maxSize 1000000000
set_option linter.unusedVariables false

namespace Model.Port

def run_loop {α : Type} [OrderedField α] (floor_fraction multiplier max_exposure threshold rho : α) (items : List α) (shares bonds value peak : α) (index : Int) : Except Failure (α × α) := do  -- line 15
  match items with
  | [] => .ok (value, peak)
  | price :: items =>
    let t := index
    let bond := rho ^ t.toNat  -- line 16
    let exposure := shares * price  -- line 17
    let value := exposure + bonds * bond  -- line 18
    let peak := if value > peak then value else peak  -- line 19
    let floor := floor_fraction * peak  -- line 20
    let cushion : α := if value > floor then value - floor else 0  -- line 21
    let first := multiplier * cushion  -- line 22
    let second := max_exposure * value
    let target := if second < first then second else first
    let (shares, bonds) : α × α ← (do  -- line 23
      if absOf (exposure - target) > threshold * value then
        if price = 0 then .error .ZeroDivisionError else  -- line 24
        let shares := target / price
        if bond = 0 then .error .ZeroDivisionError else  -- line 25
        let bonds := (value - target) / bond
        .ok (shares, bonds)
      else
        .ok (shares, bonds))
    let index := index + 1  -- line 15
    run_loop floor_fraction multiplier max_exposure threshold rho items shares bonds value peak index

-- From harnesses/icppi/port.py.
def run {α : Type} [OrderedField α] (start floor_fraction multiplier max_exposure threshold rho : α) (prices : List α) : Except Failure (α × α) := do  -- line 4
  let shares : α := 0  -- line 13
  let bonds := start
  let value := start  -- line 14
  let peak := start
  let index : Int := 0  -- line 15
  let (value, peak) ← run_loop floor_fraction multiplier max_exposure threshold rho prices shares bonds value peak index
  .ok (value, peak)  -- line 26

end Model.Port
