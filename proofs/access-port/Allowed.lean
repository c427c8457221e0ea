import Covers

namespace Model
open Upstream

/-- A sound path is allowed exactly when some rule covers it and every rule that does allows it. -/
theorem isAllowed_iff (rules : List Rule) (request : Request)
    (hRules : Fits rules) (hRoles : Fits request.roles) (hEach : ∀ rule ∈ rules, Fits rule.role ∧ Fits rule.folder) :
    is_allowed rules request = .ok true ↔
      request.path.length ≤ MAX_PATH ∧ climbs request.path = .ok false ∧
        (∃ rule ∈ rules, rule.Covers request) ∧ ∀ rule ∈ rules, rule.Covers request → rule.allow := by
  sorry

end Model
