/-! The helpers that a model's `Support.lean` is put together from. `src/model/helpers.rs` reads this file. -/

-- helper: CodePoint
abbrev CodePoint := Int

-- helper: Text
/-- A text as its code points. -/
abbrev Text := List Int

-- helper: Bytes
abbrev Bytes := List Int

-- helper: Distinct
/-- A set, as its items. -/
abbrev Distinct (β : Type) := List β

-- helper: Dict
/-- A map, as its entries. -/
abbrev Dict (κ ν : Type) := List (κ × ν)

-- helper: text!
/-- `text!"ab"` is `[97, 98]`. -/
macro:max "text!" text:str : term =>
  `(([$(text.getString.toList.toArray.map fun char => Lean.Syntax.mkNatLit char.toNat),*] : List Int))

-- helper: equalResults
deriving instance DecidableEq for Except

-- helper: OrderedField
open Lean.Grind Std in
/-- Floats stand for the numbers of any ordered field, such as the reals or the rationals. -/
class OrderedField (α : Type) extends Field α, LE α, LT α, LawfulOrderLT α, IsLinearOrder α, OrderedRing α where
  [decLT : DecidableLT α]
  [decLE : DecidableLE α]
  [decEq : DecidableEq α]

attribute [instance_reducible, instance] OrderedField.decLT OrderedField.decLE OrderedField.decEq
attribute [instance] Lean.Grind.Ring.intCast

instance {α : Type} [OrderedField α] : Inhabited α := ⟨0⟩
instance : OrderedField Rat where

-- helper: absOf OrderedField
def absOf {α : Type} [OrderedField α] (x : α) : α := if x < 0 then -x else x

-- helper: itemAt
/-- Each use comes after a test that the index is inside the list. -/
def itemAt {β : Type} [Inhabited β] (list : List β) (index : Int) : β := list.getD index.toNat default

-- helper: itemAt_cons itemAt
theorem itemAt_cons {β : Type} [Inhabited β] (first : β) (rest : List β) (index : Int) :
    itemAt (first :: rest) index = if index ≤ 0 then first else itemAt rest (index - 1) := by
  unfold itemAt
  split
  · rw [show index.toNat = 0 by omega]; rfl
  · rw [show index.toNat = (index - 1).toNat + 1 by omega]; rfl

-- helper: sliceOf
def sliceOf {β : Type} (list : List β) (start stop : Int) : List β := (list.take stop.toNat).drop start.toNat

-- helper: rangeOf
def rangeOf (start stop : Int) : List Int := (List.range (stop - start).toNat).map fun (step : Nat) => start + step

-- helper: unconsOf
def unconsOf {β : Type} : List β → Option (β × List β)
  | [] => none
  | first :: rest => some (first, rest)

-- helper: digitsOf
def digitsOf (n : Int) : List Int := (Nat.toDigits 10 n.toNat).map fun digit => (digit.toNat : Int)

-- helper: bitAnd
/-- In two's complement, where `.negSucc n` has the bits that `n` lacks. -/
def bitAnd : Int → Int → Int
  | .ofNat a, .ofNat b => .ofNat (a &&& b)
  | .ofNat a, .negSucc b => .ofNat (a ^^^ (a &&& b))
  | .negSucc a, .ofNat b => .ofNat (b ^^^ (a &&& b))
  | .negSucc a, .negSucc b => .negSucc (a ||| b)

-- helper: bitOr bitAnd
def bitOr (a b : Int) : Int := a + b - bitAnd a b

-- helper: bitXor bitAnd
def bitXor (a b : Int) : Int := a + b - 2 * bitAnd a b

-- helper: ok_bind
@[simp, grind =] theorem ok_bind {ε β γ : Type} (value : β) (next : β → Except ε γ) : Except.ok value >>= next = next value := rfl

-- helper: error_bind
@[simp, grind =] theorem error_bind {ε β γ : Type} (error : ε) (next : β → Except ε γ) :
    Except.error error >>= next = .error error := rfl

-- helper: ite_bind
theorem ite_bind {ε β γ : Type} (test : Prop) [Decidable test] (a b : Except ε β) (next : β → Except ε γ) :
    (if test then a else b) >>= next = if test then a >>= next else b >>= next := by
  split <;> rfl

-- helper: tdiv_eq
theorem tdiv_eq (a b : Int) : a.tdiv b = if 0 ≤ a then a / b else -(-a / b) := by
  split
  · exact Int.tdiv_eq_ediv_of_nonneg ‹_›
  · rw [← Int.tdiv_eq_ediv_of_nonneg (by omega), Int.neg_tdiv, Int.neg_neg]

-- helper: tmod_eq
theorem tmod_eq (a b : Int) : a.tmod b = if 0 ≤ a then a % b else -(-a % b) := by
  split
  · exact Int.tmod_eq_emod_of_nonneg ‹_›
  · rw [← Int.tmod_eq_emod_of_nonneg (by omega), Int.neg_tmod, Int.neg_neg]

-- helper: mul_bounds
/-- Linear bounds on a product, from those of its factors. -/
theorem mul_bounds {a b a₀ a₁ b₀ b₁ : Int} (h₁ : a₀ ≤ a) (h₂ : a ≤ a₁) (h₃ : b₀ ≤ b) (h₄ : b ≤ b₁) :
    a₀ * b + b₀ * a - a₀ * b₀ ≤ a * b ∧ a₁ * b + b₁ * a - a₁ * b₁ ≤ a * b ∧
    a * b ≤ a₀ * b + b₁ * a - a₀ * b₁ ∧ a * b ≤ a₁ * b + b₀ * a - a₁ * b₀ := by
  have side {x y u v : Int} (h : x ≤ y) (k : u ≤ v) : y * u + x * v ≤ y * v + x * u := by
    have := Int.mul_nonneg (Int.sub_nonneg.2 h) (Int.sub_nonneg.2 k)
    simp only [Int.mul_sub, Int.sub_mul] at this
    omega
  have := side h₁ h₃; have := side h₂ h₄; have := side h₁ h₄; have := side h₂ h₃
  rw [Int.mul_comm b₀ a, Int.mul_comm b₁ a]
  omega
