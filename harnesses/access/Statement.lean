import Model

namespace Access

/-- A sound path is allowed exactly when some rule covers it and every rule that does allows it. -/
theorem isAllowed_iff (rules : List Rule) (request : Request) :
    isAllowed rules request ↔
      request.path.length ≤ maxPath ∧ ¬climbs request.path ∧
        (∃ rule ∈ rules, rule.covers request) ∧ ∀ rule ∈ rules, rule.covers request → rule.allow := by
  sorry

end Access
