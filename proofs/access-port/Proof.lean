-- The proofs are model-written.
import Covers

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

open Upstream

/-- The call neither panics nor overflows. -/
def Ends {β : Type} (call : Except Failure β) : Prop := ∃ value, call = .ok value

section
variable {β γ : Type}

@[simp] theorem ends_ok (value : β) : Ends (.ok value) := ⟨value, rfl⟩
@[simp] theorem ends_error (error : Failure) : ¬Ends (.error error : Except Failure β) := nofun

@[simp] theorem ends_ite (test : Prop) [Decidable test] (a b : Except Failure β) :
    Ends (if test then a else b) ↔ (test → Ends a) ∧ (¬test → Ends b) := by
  split <;> simp [*]

@[simp] theorem ends_bind (call : Except Failure β) (next : β → Except Failure γ) :
    Ends (call >>= next) ↔ Ends call ∧ ∀ value, call = .ok value → Ends (next value) := by
  cases call <;> simp

theorem itemAt_of_drop [Inhabited β] {list rest : List β} {first : β} {i : Nat} (h : list.drop i = first :: rest) :
    itemAt list i = first := by
  have : list[i]? = some first := by simpa using congrArg List.head? h
  simp [itemAt, this]

end

theorem lower_ends (byte : Int) : Ends (lower byte) := by
  simp [lower, checkU8]
  omega

theorem ends_part_ends (path : Bytes) (i : Int) (h : i ≤ path.length) : Ends (ends_part path i) := by
  simp [ends_part]
  omega

theorem same_role_ends (a b : Bytes) (hFits : Fits b) : Ends (same_role a b) := by
  have loop (h : a.length = b.length) (fuel : Nat) :
      ∀ i : Int, 0 ≤ i → (a.length - i).toNat < fuel → Ends (same_role_loop a b fuel i) := by
    induction fuel with
    | zero => omega
    | succ fuel ih => intro i; have := ih (i + 1); simp [same_role_loop, checkU64, lower_ends]; grind
  simp only [same_role, ends_ite]
  exact ⟨by simp, fun _ => loop (by omega) _ 0 (by omega) (by omega)⟩

theorem has_role_ends (roles : List Bytes) (role : Bytes) (hRoles : Fits roles) (hRole : Fits role) :
    Ends (has_role roles role) := by
  have loop (fuel : Nat) : ∀ i : Int, 0 ≤ i → (roles.length - i).toNat < fuel → Ends (has_role_loop roles role fuel i) := by
    induction fuel with
    | zero => omega
    | succ fuel ih => intro i; have := ih (i + 1); simp [has_role_loop, checkU64, same_role_ends _ _ hRole]; grind
  exact loop _ 0 (by omega) (by omega)

theorem is_inside_ends (path folder : Bytes) (hFits : Fits folder) : Ends (is_inside path folder) := by
  have loop (fuel : Nat) : ∀ i : Int, 0 ≤ i → i ≤ path.length → (folder.length - i).toNat < fuel →
      Ends (is_inside_loop path folder fuel i) := by
    induction fuel with
    | zero => omega
    | succ fuel ih =>
      intro i
      have := ih (i + 1)
      have := ends_part_ends path folder.length
      simp [is_inside_loop, checkU64, ite_bind]
      grind
  exact loop _ 0 (by omega) (by omega) (by omega)

theorem climbs_ends (path : Bytes) (hFits : Fits path) : Ends (climbs path) := by
  have loop (fuel : Nat) : ∀ i : Int, 0 ≤ i → i ≤ path.length → (path.length - i - 1).toNat < fuel →
      Ends (climbs_loop path fuel i) := by
    induction fuel with
    | zero => omega
    | succ fuel ih =>
      intro i _ _ _
      have := ih (i + 1)
      have := ends_part_ends path (i + 2)
      simp only [climbs_loop, checkU64, ends_bind, ends_ite, ends_ok, ends_error]
      grind (splits := 40)
  exact loop _ 0 (by omega) (by omega) (by omega)

/-- The invariant: the loop decides by `allowed` and by the rules that it has not seen. -/
theorem loop_decides (rules : List Rule) (request : Request)
    (hRules : Fits rules) (hRoles : Fits request.roles) (hEach : ∀ rule ∈ rules, Fits rule.role ∧ Fits rule.folder)
    (unseen : List Rule) (i : Nat) (hUnseen : rules.drop i = unseen) (allowed : Bool) :
    ∃ answer, is_allowed_loop rules request (unseen.length + 1) allowed i = .ok answer ∧
      (answer ↔ (allowed ∨ ∃ rule ∈ unseen, rule.Covers request) ∧ ∀ rule ∈ unseen, rule.Covers request → rule.allow) := by
  have hLength := congrArg List.length hUnseen
  induction unseen generalizing i allowed with
  | nil => simp [is_allowed_loop, show ¬i < rules.length by grind]
  | cons rule rest ih =>
    have hRest : rules.drop (i + 1) = rest := by rw [← List.drop_drop, hUnseen]; rfl
    have ⟨hRole, hFolder⟩ := hEach rule (List.mem_of_mem_drop (i := i) (by simp [hUnseen]))
    obtain ⟨hasRole, hHasRole⟩ := has_role_ends request.roles rule.role hRoles hRole
    obtain ⟨isInside, hIsInside⟩ := is_inside_ends request.path rule.folder hFolder
    have hCovers : rule.Covers request ↔ rule.action = request.action ∧ hasRole ∧ isInside := by simp [Rule.Covers, *]
    have hBelow : i < rules.length := by grind
    have hFits : checkU64 (i + 1) = .ok () := if_pos (by grind)
    have next := fun allowed => ih (i + 1) hRest allowed (by rw [hRest])
    obtain ⟨⟨kept, hKept, _⟩, granted, hGranted, _⟩ := And.intro (next allowed) (next true)
    rw [Int.natCast_add_one] at hKept hGranted
    rw [List.length_cons, is_allowed_loop]
    simp only [itemAt_of_drop hUnseen, hHasRole, hIsInside, hFits, ok_bind, ite_bind, hKept, hGranted,
      List.mem_cons, exists_eq_or_imp, forall_eq_or_imp, hCovers]
    by_cases rule.action = request.action <;> cases hasRole <;> cases isInside <;> cases rule.allow <;>
      simp [*, Nat.not_le.2 hBelow]

theorem is_allowed_decides (rules : List Rule) (request : Request)
    (hRules : Fits rules) (hRoles : Fits request.roles) (hEach : ∀ rule ∈ rules, Fits rule.role ∧ Fits rule.folder) :
    ∃ answer, is_allowed rules request = .ok answer ∧
      (answer ↔ request.path.length ≤ MAX_PATH ∧ climbs request.path = .ok false ∧
        (∃ rule ∈ rules, rule.Covers request) ∧ ∀ rule ∈ rules, rule.Covers request → rule.allow) := by
  by_cases hShort : request.path.length ≤ MAX_PATH
  · obtain ⟨doesClimb, hClimbs⟩ := climbs_ends request.path (by grind [MAX_PATH])
    obtain ⟨answer, hLoop, _⟩ := loop_decides rules request hRules hRoles hEach rules 0 rfl false
    cases doesClimb <;> simp_all [is_allowed, Int.not_lt.2 hShort]
  · simp [is_allowed, hShort, Int.not_le.1 hShort]

/-- A sound path is allowed exactly when some rule covers it and every rule that does allows it. -/
theorem isAllowed_iff (rules : List Rule) (request : Request)
    (hRules : Fits rules) (hRoles : Fits request.roles) (hEach : ∀ rule ∈ rules, Fits rule.role ∧ Fits rule.folder) :
    is_allowed rules request = .ok true ↔
      request.path.length ≤ MAX_PATH ∧ climbs request.path = .ok false ∧
        (∃ rule ∈ rules, rule.Covers request) ∧ ∀ rule ∈ rules, rule.Covers request → rule.allow := by
  obtain ⟨answer, hAnswer, hIff⟩ := is_allowed_decides rules request hRules hRoles hEach
  rw [hAnswer, ← hIff, Except.ok.injEq]

theorem ensured (rules : List Rule) (request : Request)
    (h1 : (rules.length : Int) ≤ 281474976710656)
    (h2 : ∀ item ∈ rules, (item.role.length : Int) ≤ 281474976710656 ∧ (∀ item' ∈ item.role, 0 ≤ item' ∧ item' ≤ 255) ∧ (item.folder.length : Int) ≤ 281474976710656 ∧ (∀ item_2 ∈ item.folder, 0 ≤ item_2 ∧ item_2 ≤ 255))
    (h3 : (request.roles.length : Int) ≤ 281474976710656)
    (h4 : ∀ item ∈ request.roles, (item.length : Int) ≤ 281474976710656 ∧ (∀ item' ∈ item, 0 ≤ item' ∧ item' ≤ 255))
    (h5 : (request.path.length : Int) ≤ 281474976710656)
    (h6 : ∀ item ∈ request.path, 0 ≤ item ∧ item ≤ 255) :
    ensure rules request := by
  obtain ⟨answer, hAnswer, hIff⟩ :=
    is_allowed_decides rules request h1 h3 fun rule h => ⟨(h2 rule h).1, (h2 rule h).2.2.1⟩
  have : answer → request.path.length ≤ MAX_PATH := fun h => (hIff.1 h).1
  clear hIff h2 h4 h6
  simp [ensure, Ensure.expression, hAnswer]
  grind [MAX_PATH]

end Model
