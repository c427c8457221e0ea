import Twinfuzz.Loaded

/-! Judges a compiled proof against a compiled statement. `src/audit/checker.rs` runs it twice.

- `record` loads the statement and saves a `Summary`: the type of each theorem, and the meaning of
  every constant that those types lead to.
- `judge`, in another process, loads the proof. It replays the user's declarations through the
  kernel, compares them with the summary, and collects the axioms that they rest on.

If the statement is `theorem t : f 1 = 2 := sorry`, the summary has `f 1 = 2` and the body of `f`. A
proof that changes either is rejected, though it compiles. -/

namespace Twinfuzz.Audit
open Lean

/-- Lean's three standard axioms. -/
def permitted : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- The axioms by which a proof believes compiled code. -/
def native : List Name := [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler]

/-- A private name as the source spells it. -/
def userName (name : Name) : Name := (privateToUserName? name).getD name

/-- `src/audit/examples.rs` turns each `example` into a definition with such a name. -/
def isExample : Name → Bool
  | .str _ last => last.startsWith "example at line "
  | _ => false

def shown (name : Name) : String := if isExample name then s!"the {name.getString!}" else toString (userName name)

def usesSorry (info : ConstantInfo) : Bool := info.type.hasSorry || (info.value? (allowOpaque := true)).any (·.hasSorry)

/-- The declaration for which Lean made `name` up, else `name` itself. -/
def Loaded.owner (loaded : Loaded) (name : Name) : Name :=
  let prefixes (name : Name) := (List.range name.components.length).map fun count => count.repeat Name.getPrefix name
  ((prefixes name ++ prefixes (userName name)).find? loaded.locations.contains).getD name

/-- Stands for a proof that Lean split off, and is applied to that proof's type. -/
def proofMark : Expr := mkStrLit "a proof of"

/-- Unfolds what Lean made up (matchers, nested proofs), as their names depend on what else a file holds. -/
partial def Loaded.normalise (loaded : Loaded) (term : Expr) (open_ : List Name := []) : Expr :=
  term.replace fun part => do
    let .const name@(.str _ last) levels := part | none
    guard (["_", "match_", "proof_"].any (last.startsWith ·) && !open_.contains name && !loaded.overrides.contains name)
    guard (loaded.own.contains name)
    let expand (info : ConstantInfo) (body : Expr) :=
      loaded.normalise (body.instantiateLevelParams info.levelParams levels) (name :: open_)
    match ← loaded.find? name with
    | info@(.thmInfo _) => if usesSorry info then mkConst ``sorryAx else mkApp proofMark (expand info info.type)
    | info@(.defnInfo { value, safety := .safe, .. }) => expand info value
    | _ => none

/-- Whether a term is only a `sorry`, perhaps under binders. -/
def isHole : Expr → Bool
  | .lam _ _ body _ => isHole body
  | term => term.getAppFn.isConstOf ``sorryAx

/-- Whether `term` is `pattern` with anything in place of each `sorry`. Any proof may stand for an unfinished one. -/
partial def fillsHoles (pattern term : Expr) : Bool :=
  if !pattern.hasSorry then pattern == term
  else if isHole pattern || term.getAppFn == proofMark then true
  else match pattern, term with
    | .app a b, .app c d | .lam _ a b _, .lam _ c d _ | .forallE _ a b _, .forallE _ c d _ => fillsHoles a c && fillsHoles b d
    | .letE _ a b c _, .letE _ d e f _ => fillsHoles a d && fillsHoles b e && fillsHoles c f
    | .proj _ index a, .proj _ other b => index == other && fillsHoles a b
    | _, _ => false

/-- All that a constant means, as one term: its type, its body, and what runs in its place. Proofs are left out. -/
def Loaded.meaning (loaded : Loaded) (info : ConstantInfo) : Expr :=
  let named (word : String) (names : List Name) := mkAppN (mkStrLit word) (names.toArray.map mkConst)
  let body := match info with
    | .defnInfo { value, .. } => mkApp (mkStrLit "def") value
    | .opaqueInfo { value, .. } => mkApp (mkStrLit "opaque") value
    | .inductInfo { numParams, all, ctors, .. } => named s!"inductive {numParams}" (all ++ ctors)
    | .ctorInfo { induct, .. } => named "constructor" [induct]
    | .recInfo { all, .. } => named "recursor" all
    | .thmInfo _ => mkStrLit "theorem"
    | .axiomInfo _ => mkStrLit "axiom"
    | .quotInfo _ => mkStrLit "quotient"
  let recursion := named "recursion" ([info.name ++ `_unsafe_rec].filter loaded.own.contains)
  -- A body that is only `sorry`, or is a proof, may be filled by any kind of declaration, a recursive one too.
  let isEmpty := !(info matches .thmInfo _) && (info.value? (allowOpaque := true)).any isHole
  let isOpen := isEmpty || loaded.openProofs.contains info.name
  let definition := if isOpen then mkConst ``sorryAx else mkApp body recursion
  let runs := mkAppN (mkStrLit "runs") (loaded.overrides.find? info.name).toArray
  let meaning := mkApp3 (mkStrLit s!"{info.levelParams} {info.isUnsafe} {info.isPartial}") info.type definition runs
  if loaded.own.contains info.name then loaded.normalise meaning else meaning

/-- What a declaration claims is its type. -/
def Loaded.claim (loaded : Loaded) (info : ConstantInfo) : Expr :=
  mkApp (mkStrLit s!"{info.levelParams}") (loaded.normalise info.type)

/-- Every name that `start` leads to, breadth first, each with the one that led to it. -/
def reachable (start : Array Name) (next : Name → Array Name) : Array (Name × Name) := Id.run do
  let mut (found, index) := (start.map (·, Name.anonymous), 0)
  let mut seen := Std.HashSet.ofArray start
  repeat
    let some (name, _) := found[index]? | break
    for other in next name do
      unless seen.contains other do (found, seen) := (found.push (other, name), seen.insert other)
    index := index + 1
  return found

/-- All that a proof must keep of its statement. -/
structure Summary where
  /-- The theorems to prove, each with its `Loaded.claim`. -/
  claims : Array (Name × Expr)
  /-- The constants that the claims lead to, each with its `Loaded.meaning`. -/
  meanings : Array (Name × Expr)
  /-- Definitions that the statement itself gives other code to run. -/
  overrides : Array Name
  /-- Claims that are `unsafe` in the statement itself. -/
  unsafeClaims : Array Name

/-- The theorems that the file states, and each of its other declarations that holds a `sorry`, in its order. -/
def Loaded.obligations (loaded : Loaded) : Array ConstantInfo :=
  let declared := loaded.declared.filterMap (loaded.own[·]?)
  let unfinished := (declared.filter usesSorry).map (loaded.owner ·.name)
  let isStated (info : ConstantInfo) := (info matches .thmInfo _) && loaded.locations.contains info.name
  let line (info : ConstantInfo) := (loaded.locations.find? info.name).elim 0 (·.2)
  (declared.filter fun info => isStated info || unfinished.contains info.name).qsort (line · < line ·)

/-- Fills in `openProofs`. Only the kernel can tell which types are propositions, so the
declarations are replayed first. -/
def Loaded.withOpenProofs (loaded : Loaded) : IO Loaded := do
  let unfinished := loaded.obligations.filter fun info => !(info matches .thmInfo _) && !info.type.hasSorry
  if unfinished.isEmpty then return loaded
  let env ← loaded.base.replay loaded.own
  let isProof (info : ConstantInfo) := (Kernel.check env {} info.type >>= Kernel.whnf env {}).toOption.any (·.isProp)
  return { loaded with openProofs := (unfinished.filter isProof).map (·.name) }

/-- Sums up the theorems that `wanted` names, or every obligation if it is empty. -/
def summarise (loaded : Loaded) (wanted : Array String) : Except String Summary := do
  let written := loaded.obligations
  let listed (infos : Array ConstantInfo) := ", ".intercalate (infos.map (shown ·.name)).toList
  if written.isEmpty then throw "it states no theorem"
  let choose (name : String) : Except String ConstantInfo :=
    let endings := written.filter fun info => name.toName.isSuffixOf info.name
    match written.find? (fun info => userName info.name == name.toName), endings with
    | some exact, _ | _, #[exact] => pure exact
    | _, #[] => throw s!"it has no theorem {name}, only {listed written}"
    | _, several => throw s!"{name} could be any of {listed several}: give its full name"
  let chosen ← if wanted.isEmpty then pure written else wanted.mapM choose
  let claims := chosen.map fun info => (info.name, loaded.claim info)
  let meaning (name : Name) := (loaded.find? name).elim default loaded.meaning
  let definitions := chosen.filter fun info => !(info matches .thmInfo _) && !isExample info.name
  let mentioned := (claims.flatMap (·.2.getUsedConstants) ++ definitions.map (·.name) ++ permitted).toList.eraseDups
  let names := (reachable mentioned.toArray (meaning · |>.getUsedConstants)).map (·.1)
  return { claims, meanings := names.map fun name => (name, meaning name)
           overrides := names.filter loaded.overrides.contains
           unsafeClaims := (chosen.filter (·.isUnsafe)).map (·.name) }

/-- A broken rule, as `Finding` in `src/audit/report.rs` reads it. -/
structure Finding where
  rule : String
  declaration : Option String := none
  module : Option String := none
  line : Option Nat := none
  message : String
  deriving ToJson

def Loaded.finding (loaded : Loaded) (rule : String) (name : Name) (message : String) : Finding :=
  let location := loaded.locations.find? (loaded.owner name)
  { rule, declaration := shown name, module := location.map (toString ·.1), line := location.map (·.2), message }

/-- The declarations that answer for a claim. An example has no name, so it goes by its type. -/
def Loaded.answers (loaded : Loaded) (name : Name) (claim : Expr) : Array ConstantInfo :=
  if isExample name then
    (loaded.declared.filterMap loaded.find?).filter fun info =>
      (isExample info.name || info matches .thmInfo _) && fillsHoles claim (loaded.claim info)
  else (loaded.find? name).toArray

/-- A finding for each claim that is missing or changed, and for each meaning that is changed. -/
def compare (loaded : Loaded) (summary : Summary) : Array Finding := Id.run do
  let mut (findings, reported) := (#[], #[])
  for (name, claim) in summary.claims do
    let answers := loaded.answers name claim
    if answers.isEmpty then
      let message := s!"{shown name}, which the statement has, is not there"
      findings := findings.push { rule := "missing", declaration := shown name, message }
      reported := reported.push name
    else if !answers.all (fillsHoles claim <| loaded.claim ·) then
      findings := findings.push (loaded.finding "statement" name s!"{shown name} does not say what the statement says")
      reported := reported.push name
  let changed := summary.meanings.filter fun (name, meaning) =>
    !(loaded.find? name).any (fillsHoles meaning <| loaded.meaning ·)
  for (name, _) in changed do
    if reported.contains name || changed.any (·.1 == name.getPrefix) then continue
    let name := if name matches .str _ "_unsafe_rec" then name.getPrefix else name
    let how := if (loaded.find? name).isNone then "is gone"
      else if loaded.overrides.contains name && !summary.overrides.contains name then
        "is given other code to run, by `implemented_by` or `extern`"
      else "is not defined as in the statement"
    findings := findings.push (loaded.finding "definition" name s!"{shown name} {how}")
  return findings

/-- The axioms that `answers` rest on, and a finding for each that is not permitted. -/
def axiomsOf (loaded : Loaded) (summary : Summary) (answers : Array Name) : Array Name × Array Finding := Id.run do
  -- A `csimp` lemma replaces a function's code with another's, so it must be as sound as the proof.
  let rewrites := loaded.own.valuesArray.filter fun info => loaded.rewritesCode && match info.type.eq? with
    | some (_, .const name _, .const ..) => summary.meanings.any (·.1 == name)
    | _ => false
  -- A declaration does not mention all that Lean made up for it, such as the default of a field.
  let parts := loaded.own.valuesArray.filter fun info =>
    !answers.contains info.name && answers.contains (loaded.owner info.name) && usesSorry info
  let uses (name : Name) := (loaded.find? name).elim #[] (·.getUsedConstantsAsSet.toArray)
  let reached := reachable (answers ++ (rewrites ++ parts).map (·.name)) uses
  let axioms := reached.filter fun (name, _) => loaded.find? name matches some (.axiomInfo _)
  let mut findings := #[]
  for (name, user) in axioms do
    let user := if user.isAnonymous then name else user
    if name == ``sorryAx then
      let others := reached.toList.filter fun (other, _) => (loaded.own[other]?).any usesSorry
      for user in (loaded.owner user :: others.map (loaded.owner ·.1)).eraseDups do
        findings := findings.push (loaded.finding "axiom" user s!"{shown user} uses `sorry`")
    else if name.components.contains `_native || native.contains name then
      findings := findings.push <| loaded.finding "native" user
        s!"{shown user} trusts compiled code (`native_decide` or `bv_decide`), by the axiom {name}"
    else if !permitted.contains name then
      findings := findings.push (loaded.finding "axiom" user s!"{shown user} rests on the axiom {userName name}")
  return (axioms.map (·.1), findings)

/-- Runs every check on a proof, and gives the findings and the axioms. -/
def judge (loaded : Loaded) (summary : Summary) : IO Json := do
  -- Once the kernel has accepted them, constants are looked up among those that it checked.
  let (loaded, refused) ← try pure ({ loaded with base := ← loaded.base.replay loaded.own }, #[]) catch error =>
    let culprit := loaded.own.keys.find? fun name => ((toString error).splitOn s!"'{name}':\n").length > 1
    let complaint := ((toString error).splitOn "(kernel) ").getLast!
    pure (loaded, #[loaded.finding "kernel" (culprit.getD .anonymous) s!"the kernel refuses it: {complaint}"])
  let answersTo (claims : Array (Name × Expr)) :=
    claims.flatMap fun (name, claim) => (loaded.answers name claim).map (·.name)
  let unchecked := answersTo (summary.claims.filter (!summary.unsafeClaims.contains ·.1)) |>.filter fun name =>
    refused.isEmpty && (loaded.find? name).any fun info => info.isUnsafe || info.isPartial
  let unchecked := unchecked.map fun name =>
    loaded.finding "kernel" name s!"{shown name} is unsafe, so it proves nothing"
  let (axioms, forbidden) := axiomsOf loaded summary (answersTo summary.claims)
  let findings := compare loaded summary ++ forbidden ++ refused ++ unchecked
  return .mkObj [("findings", toJson findings), ("axioms", toJson (axioms.map toString |>.qsort (· < ·)))]

/-- What `src/audit/checker.rs` needs to know of the statement. -/
def stated (loaded : Loaded) (summary : Summary) : Json :=
  let names (names : Array Name) := toJson (names.map shown)
  let replaced := summary.overrides.filter fun name => !(loaded.find? name matches some (.opaqueInfo _))
  let unfinished := ((summary.claims ++ summary.meanings).filter (·.2.hasSorry)).toList.map (loaded.owner ·.1)
  let unfinished := unfinished.filter (!loaded.openProofs.contains ·)
  .mkObj [("theorems", names (summary.claims.map (·.1))), ("replaced", names replaced),
    ("unfinished", names unfinished.eraseDups.toArray), ("has_examples", summary.claims.any (isExample ·.1))]

/-- The request that `src/audit/checker.rs` writes. -/
structure Job where
  step : String
  summary : System.FilePath
  searchPath : List System.FilePath
  trusted : Array Name
  own : Array (Name × System.FilePath)
  theorems : Array String
  deriving FromJson

end Twinfuzz.Audit

open Lean Twinfuzz.Audit in
/-- The argument is the file of a `Job`. -/
unsafe def main (arguments : List String) : IO Unit := do
  let job : Job ← IO.ofExcept (Json.parse (← IO.FS.readFile arguments.head!) >>= fromJson?)
  searchPathRef.set job.searchPath
  let loaded ← load job.trusted job.own
  if job.step == "judge" then
    IO.println (← judge loaded (unsafeCast (← readModuleData job.summary).1)).compress
    return
  let loaded ← loaded.withOpenProofs
  match summarise loaded job.theorems with
  | .error message => IO.println (Json.mkObj [("Err", message)]).compress
  | .ok summary =>
    saveModuleData job.summary `TwinfuzzSummary (unsafeCast summary)
    IO.println (Json.mkObj [("Ok", stated loaded summary)]).compress
