import Model

namespace Access

theorem scan_iff (rules : List Rule) (request : Request) (allowed : Bool) :
    scan request allowed rules ↔
      (allowed ∨ ∃ rule ∈ rules, rule.covers request) ∧ ∀ rule ∈ rules, rule.covers request → rule.allow := by
  induction rules generalizing allowed with
  | nil => simp [scan]
  | cons rule rest ih => by_cases covered : rule.covers request <;> simp [scan, covered, ih]

/-- A sound path is allowed exactly when some rule covers it and every rule that does allows it. -/
theorem isAllowed_iff (rules : List Rule) (request : Request) :
    isAllowed rules request ↔
      request.path.length ≤ maxPath ∧ ¬climbs request.path ∧
        (∃ rule ∈ rules, rule.covers request) ∧ ∀ rule ∈ rules, rule.covers request → rule.allow := by
  simp [isAllowed, scan_iff, and_assoc]

end Access
