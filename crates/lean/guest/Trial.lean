/-! Runs a model on lines of integers. `src/model/trial.rs` adds the instances for its types, and `main`. -/

namespace Twinfuzz

abbrev Source := StateM (List Int)

/-- How a value is read from integers, and appended to them. -/
class Wire (β : Type) where
  get : Source β
  put : β → Array Int → Array Int

variable {β γ : Type} [Wire β] [Wire γ]

instance : Wire Int := ⟨modifyGet fun numbers => (numbers.headD 0, numbers.tail), fun n out => out.push n⟩
def tag : Source Nat := Int.toNat <$> Wire.get
instance : Wire Unit := ⟨pure (), fun _ out => out⟩
instance : Wire Bool := ⟨(· == 1) <$> tag, fun flag out => out.push flag.toNat⟩
instance : Wire (β × γ) := ⟨return (← Wire.get, ← Wire.get), fun (a, b) out => Wire.put b (Wire.put a out)⟩

instance : Wire (Option β) where
  get := do if (← tag) == 0 then return none else some <$> Wire.get
  put | none, out => out.push 0 | some content, out => Wire.put content (out.push 1)

instance : Wire (Except γ β) where
  get := do if (← tag) == 0 then .ok <$> Wire.get else .error <$> Wire.get
  put | .ok value, out => Wire.put value (out.push 0) | .error error, out => Wire.put error (out.push 1)

instance : Wire (List β) where
  get := do (List.range (← tag)).mapM fun _ => Wire.get
  put items out := items.foldl (fun out item => Wire.put item out) (out.push items.length)

/-- A real arrives as a numerator, a denominator and the bits of a float. -/
instance : Wire Rat where
  get := do let (above, below, _) : Int × Int × Int ← Wire.get; return mkRat above below.toNat
  put number out := (out.push number.num).push number.den

/-- A float leaves as its bits, over a denominator of zero. -/
instance : Wire Float where
  get := do let (_, _, bits) : Int × Int × Int ← Wire.get; return .ofBits bits.toNat.toUInt64
  put number out := (out.push number.toBits.toNat).push 0

/-- Writes a line for each line of a file and each of `answers`, until the milliseconds are used up. -/
def answerAll (answers : List (Source (Array Int))) : List String → IO Unit
  | [inputs, outputs, limit] => do
    let (start, file) := (← IO.monoMsNow, ← IO.FS.Handle.mk outputs .write)
    for line in ← IO.FS.lines inputs do
      let numbers := (line.splitOn " ").filterMap String.toInt?
      for answer in answers do
        file.putStrLn (" ".intercalate ((answer.run' numbers).run.toList.map toString))
      file.flush
      if (← IO.monoMsNow) - start > limit.toNat! then break
  | _ => throw (.userError "wrong arguments")

end Twinfuzz

-- over the reals
/-- Floats are no field, but a model computes with them as its code does. That tells rounding from a mistake. -/
instance : Model.OrderedField Float := by
  refine' {
    add := Float.add, sub := Float.sub, mul := Float.mul, div := Float.div, neg := Float.neg, inv := (Float.div 1.0 ·)
    natCast := ⟨Float.ofNat⟩, intCast := ⟨Float.ofInt⟩, ofNat := fun n => ⟨Float.ofNat n⟩
    nsmul := ⟨fun n => (Float.ofNat n).mul⟩, zsmul := ⟨fun n => (Float.ofInt n).mul⟩
    npow := ⟨fun x n => x.pow (.ofNat n)⟩, zpow := ⟨fun x n => x.pow (.ofInt n)⟩
    le := (· ≤ ·), lt := (· < ·), decLT := Float.decLt, decLE := Float.decLe
    decEq := fun a b => if a.beq b then isTrue sorry else isFalse sorry
    one_mul := sorry, right_distrib := sorry, mul_zero := sorry, ofNat_succ := sorry, ofNat_eq_natCast := sorry
    nsmul_eq_natCast_mul := sorry, zsmul_natCast_eq_nsmul := sorry, intCast_ofNat := sorry, intCast_neg := sorry
    .. } <;> sorry
