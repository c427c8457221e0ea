-- Written by `twinfuzz model`, which will replace it. Checksum: b8ff07b2b9db
import Upstream

set_option autoImplicit false
set_option maxRecDepth 10000
set_option synthInstance.maxSize 1000000000
set_option linter.unusedVariables false

namespace Model

def Ensure.expression (input : Input) (upstream : Outcome) : Bool :=
  match upstream.returned with
  | none => false
  | some content => decide ((input.request.path.length : Int) ≤ 64 ∨ ¬content)

def ensure_loop (items' : List Rule) (items : List Rule') : List Rule' :=
  match items' with
  | [] => items
  | item :: items' =>
    let value' : Text :=
      match item.action with
      | .Read => text!"Read"
      | .Write => text!"Write"
    let items := items ++ [{ allow := item.allow, role := item.role, action := value', folder := item.folder }]
    ensure_loop items' items

def ensure (rules : List Rule) (request : Request) : Bool :=
  let upstream := Upstream.is_allowed rules request
  let items : List Rule' := []
  let items := ensure_loop rules items
  let value_2 : Text :=
    match request.action with
    | .Read => text!"Read"
    | .Write => text!"Write"
  let value_3 : Outcome :=
    match upstream with
    | .ok value => { returned := some value, failed := none }
    | .error error =>
      match error with
      | .panic => { returned := none, failed := some { kind := text!"panic", type := none } }
      | .overflow => { returned := none, failed := some { kind := text!"panic", type := none } }
  Ensure.expression { rules := items, request := { roles := request.roles, action := value_2, path := request.path } } value_3

theorem ensured (rules : List Rule) (request : Request)
    (h1 : (rules.length : Int) ≤ 281474976710656)
    (h2 : ∀ item ∈ rules, (item.role.length : Int) ≤ 281474976710656 ∧ (∀ item' ∈ item.role, 0 ≤ item' ∧ item' ≤ 255) ∧ (item.folder.length : Int) ≤ 281474976710656 ∧ (∀ item_2 ∈ item.folder, 0 ≤ item_2 ∧ item_2 ≤ 255))
    (h3 : (request.roles.length : Int) ≤ 281474976710656)
    (h4 : ∀ item ∈ request.roles, (item.length : Int) ≤ 281474976710656 ∧ (∀ item' ∈ item, 0 ≤ item' ∧ item' ≤ 255))
    (h5 : (request.path.length : Int) ≤ 281474976710656)
    (h6 : ∀ item ∈ request.path, 0 ≤ item ∧ item ≤ 255) :
    ensure rules request := by
  sorry

end Model
