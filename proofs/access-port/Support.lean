-- Written by `twinfuzz model`, which will replace it. Checksum: 6693658f8f13

set_option autoImplicit false
set_option maxRecDepth 10000
set_option synthInstance.maxSize 1000000000
set_option linter.unusedVariables false

namespace Model

/-- A text as its code points. -/
abbrev Text := List Int

abbrev Bytes := List Int

/-- `text!"ab"` is `[97, 98]`. -/
macro:max "text!" text:str : term =>
  `(([$(text.getString.toList.toArray.map fun char => Lean.Syntax.mkNatLit char.toNat),*] : List Int))

/-- Each use comes after a test that the index is inside the list. -/
def itemAt {β : Type} [Inhabited β] (list : List β) (index : Int) : β := list.getD index.toNat default

theorem itemAt_cons {β : Type} [Inhabited β] (first : β) (rest : List β) (index : Int) :
    itemAt (first :: rest) index = if index ≤ 0 then first else itemAt rest (index - 1) := by
  unfold itemAt
  split
  · rw [show index.toNat = 0 by omega]; rfl
  · rw [show index.toNat = (index - 1).toNat + 1 by omega]; rfl

@[simp, grind =] theorem ok_bind {ε β γ : Type} (value : β) (next : β → Except ε γ) : Except.ok value >>= next = next value := rfl

@[simp, grind =] theorem error_bind {ε β γ : Type} (error : ε) (next : β → Except ε γ) :
    Except.error error >>= next = .error error := rfl

theorem ite_bind {ε β γ : Type} (test : Prop) [Decidable test] (a b : Except ε β) (next : β → Except ε γ) :
    (if test then a else b) >>= next = if test then a >>= next else b >>= next := by
  split <;> rfl

inductive Failure where
  | panic
  | overflow
  deriving DecidableEq, Inhabited

inductive Action where
  | Read
  | Write
  deriving DecidableEq, Inhabited

structure Rule where
  allow : Bool
  role : Bytes
  action : Action
  folder : Bytes
  deriving DecidableEq, Inhabited

structure Request where
  roles : List Bytes
  action : Action
  path : Bytes
  deriving DecidableEq, Inhabited

structure Rule' where
  allow : Bool
  role : Bytes
  action : Text
  folder : Bytes
  deriving DecidableEq, Inhabited

structure Request' where
  roles : List Bytes
  action : Text
  path : Bytes
  deriving DecidableEq, Inhabited

structure Input where
  rules : List Rule'
  request : Request'
  deriving DecidableEq, Inhabited

structure Failed where
  kind : Text
  type : Option Text
  deriving DecidableEq, Inhabited

structure Outcome where
  returned : Option Bool
  failed : Option Failed
  deriving DecidableEq, Inhabited

def checkU8 (n : Int) : Except Failure Unit :=
  if 0 ≤ n ∧ n ≤ 255 then .ok () else .error .overflow

def checkU64 (n : Int) : Except Failure Unit :=
  if 0 ≤ n ∧ n ≤ 18446744073709551615 then .ok () else .error .overflow

end Model
