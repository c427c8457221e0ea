import Upstream

/-! The words in which `Allowed.lean` says what the port decides. -/

namespace Model
open Upstream

/-- No machine holds a longer list. Without such a bound, an index could overflow. -/
abbrev Fits {β : Type} (list : List β) : Prop := (list.length : Int) ≤ 281474976710656

def Rule.Covers (rule : Rule) (request : Request) : Prop :=
  rule.action = request.action ∧ has_role request.roles rule.role = .ok true ∧
    is_inside request.path rule.folder = .ok true

end Model
