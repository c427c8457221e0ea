-- Written by `twinfuzz model`, which will replace it. Checksum: bd98408b0d98

set_option autoImplicit false
set_option maxRecDepth 10000
set_option synthInstance.maxSize 1000000000
set_option linter.unusedVariables false

namespace Model

deriving instance DecidableEq for Except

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

def absOf {α : Type} [OrderedField α] (x : α) : α := if x < 0 then -x else x

@[simp, grind =] theorem ok_bind {ε β γ : Type} (value : β) (next : β → Except ε γ) : Except.ok value >>= next = next value := rfl

@[simp, grind =] theorem error_bind {ε β γ : Type} (error : ε) (next : β → Except ε γ) :
    Except.error error >>= next = .error error := rfl

theorem ite_bind {ε β γ : Type} (test : Prop) [Decidable test] (a b : Except ε β) (next : β → Except ε γ) :
    (if test then a else b) >>= next = if test then a >>= next else b >>= next := by
  split <;> rfl

inductive Failure where
  | notFinite
  | OverflowError
  | ZeroDivisionError
  deriving DecidableEq, Inhabited

structure Portfolio (α : Type) where
  Shares : α
  Bonds : α
  Value : α
  Peak : α
  deriving DecidableEq, Inhabited

end Model
