import Twinfuzz.World

/-! Judges a compiled proof against a compiled statement.
`record` sums up the statement; `judge`, in another process, holds the proof to that summary. -/

namespace Twinfuzz.Audit
open Lean

def permitted : List Name := [``propext, ``Classical.choice, ``Quot.sound]

def native : List Name := [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler]

def userName (name : Name) : Name := (privateToUserName? name).getD name

/-- `proof/examples.rs` turns each `example` into a definition with such a name. -/
def isExample : Name → Bool
  | .str _ last => last.startsWith "example at line "
  | _ => false

def shown (name : Name) : String := if isExample name then s!"the {name.getString!}" else toString (userName name)

def usesSorry (info : ConstantInfo) : Bool := info.type.hasSorry || (info.value? (allowOpaque := true)).any (·.hasSorry)

/-- The declaration for which Lean made `name` up, else `name` itself. -/
def World.owner (world : World) (name : Name) : Name :=
  let prefixes (name : Name) := (List.range name.components.length).map fun count => count.repeat Name.getPrefix name
  ((prefixes name ++ prefixes (userName name)).find? world.places.contains).getD name

def proofMark : Expr := mkStrLit "a proof of"

/-- Unfolds what Lean made up (matchers, nested proofs), as their names depend on what else a file holds. -/
partial def World.normalise (world : World) (term : Expr) (open_ : List Name := []) : Expr :=
  term.replace fun part => do
    let .const name@(.str _ last) levels := part | none
    guard (["_", "match_", "proof_"].any (last.startsWith ·) && !open_.contains name && !world.standIns.contains name)
    guard (world.own.contains name)
    let expand (info : ConstantInfo) (body : Expr) :=
      world.normalise (body.instantiateLevelParams info.levelParams levels) (name :: open_)
    match ← world.find? name with
    | info@(.thmInfo _) => if usesSorry info then mkConst ``sorryAx else mkApp proofMark (expand info info.type)
    | info@(.defnInfo { value, safety := .safe, .. }) => expand info value
    | _ => none

def isHole : Expr → Bool
  | .lam _ _ body _ => isHole body
  | term => term.getAppFn.isConstOf ``sorryAx

/-- Whether `term` is `pattern` with anything in place of each `sorry`. Any proof may stand for an unfinished one. -/
partial def fills (pattern term : Expr) : Bool :=
  if !pattern.hasSorry then pattern == term
  else if isHole pattern || term.getAppFn == proofMark then true
  else match pattern, term with
    | .app a b, .app c d | .lam _ a b _, .lam _ c d _ | .forallE _ a b _, .forallE _ c d _ => fills a c && fills b d
    | .letE _ a b c _, .letE _ d e f _ => fills a d && fills b e && fills c f
    | .proj _ index a, .proj _ other b => index == other && fills a b
    | _, _ => false

/-- All that a constant means, as one term: its type, its body, and what runs in its place. Proofs are left out. -/
def World.meaning (world : World) (info : ConstantInfo) : Expr :=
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
  let recursion := named "recursion" ([info.name ++ `_unsafe_rec].filter world.own.contains)
  -- A body that is only `sorry`, or is a proof, may be filled by any kind of declaration, a recursive one too.
  let isEmpty := !(info matches .thmInfo _) && (info.value? (allowOpaque := true)).any isHole
  let isOpen := isEmpty || world.openProofs.contains info.name
  let definition := if isOpen then mkConst ``sorryAx else mkApp body recursion
  let runs := mkAppN (mkStrLit "runs") (world.standIns.find? info.name).toArray
  let meaning := mkApp3 (mkStrLit s!"{info.levelParams} {info.isUnsafe} {info.isPartial}") info.type definition runs
  if world.own.contains info.name then world.normalise meaning else meaning

/-- What a declaration claims is its type. -/
def World.claim (world : World) (info : ConstantInfo) : Expr :=
  mkApp (mkStrLit s!"{info.levelParams}") (world.normalise info.type)

/-- Every name that `start` leads to, each with the one that led to it. -/
def reach (start : Array Name) (next : Name → Array Name) : Array (Name × Name) := Id.run do
  let mut (found, index) := (start.map (·, Name.anonymous), 0)
  let mut seen := Std.HashSet.ofArray start
  repeat
    let some (name, _) := found[index]? | break
    for other in next name do
      unless seen.contains other do (found, seen) := (found.push (other, name), seen.insert other)
    index := index + 1
  return found

structure Summary where
  claims : Array (Name × Expr)
  meanings : Array (Name × Expr)
  /-- Definitions that the statement itself gives other code to run. -/
  standIns : Array Name
  /-- Claims that are `unsafe` in the statement itself. -/
  unsafeClaims : Array Name

/-- The theorems that the file states, and each of its other declarations that holds a `sorry`, in its order. -/
def World.obligations (world : World) : Array ConstantInfo :=
  let declared := world.declared.filterMap (world.own[·]?)
  let unfinished := (declared.filter usesSorry).map (world.owner ·.name)
  let isStated (info : ConstantInfo) := (info matches .thmInfo _) && world.places.contains info.name
  let line (info : ConstantInfo) := (world.places.find? info.name).elim 0 (·.2)
  (declared.filter fun info => isStated info || unfinished.contains info.name).qsort (line · < line ·)

/-- Only the kernel can tell which types are propositions, and it must have the declarations first. -/
def World.withOpenProofs (world : World) : IO World := do
  let unfinished := world.obligations.filter fun info => !(info matches .thmInfo _) && !info.type.hasSorry
  if unfinished.isEmpty then return world
  let env ← world.base.replay world.own
  let isProof (info : ConstantInfo) := (Kernel.check env {} info.type >>= Kernel.whnf env {}).toOption.any (·.isProp)
  return { world with openProofs := (unfinished.filter isProof).map (·.name) }

def summarise (world : World) (wanted : Array String) : Except String Summary := do
  let written := world.obligations
  let listed (infos : Array ConstantInfo) := ", ".intercalate (infos.map (shown ·.name)).toList
  if written.isEmpty then throw "it states no theorem"
  let choose (name : String) : Except String ConstantInfo :=
    let endings := written.filter fun info => name.toName.isSuffixOf info.name
    match written.find? (fun info => userName info.name == name.toName), endings with
    | some exact, _ | _, #[exact] => pure exact
    | _, #[] => throw s!"it has no theorem {name}, only {listed written}"
    | _, several => throw s!"{name} could be any of {listed several}: give its full name"
  let chosen ← if wanted.isEmpty then pure written else wanted.mapM choose
  let claims := chosen.map fun info => (info.name, world.claim info)
  let meaning (name : Name) := (world.find? name).elim default world.meaning
  let definitions := chosen.filter fun info => !(info matches .thmInfo _) && !isExample info.name
  let mentioned := (claims.flatMap (·.2.getUsedConstants) ++ definitions.map (·.name) ++ permitted).toList.eraseDups
  let names := (reach mentioned.toArray (meaning · |>.getUsedConstants)).map (·.1)
  return { claims, meanings := names.map fun name => (name, meaning name)
           standIns := names.filter world.standIns.contains
           unsafeClaims := (chosen.filter (·.isUnsafe)).map (·.name) }

structure Finding where
  rule : String
  declaration : Option String := none
  module : Option String := none
  line : Option Nat := none
  message : String
  deriving ToJson

def World.finding (world : World) (rule : String) (name : Name) (message : String) : Finding :=
  let place := world.places.find? (world.owner name)
  { rule, declaration := shown name, module := place.map (toString ·.1), line := place.map (·.2), message }

/-- The declarations that answer for a claim. An example has no name, so it goes by its type. -/
def World.answers (world : World) (name : Name) (claim : Expr) : Array ConstantInfo :=
  if isExample name then
    (world.declared.filterMap world.find?).filter fun info =>
      (isExample info.name || info matches .thmInfo _) && fills claim (world.claim info)
  else (world.find? name).toArray

def compare (world : World) (summary : Summary) : Array Finding := Id.run do
  let mut (findings, reported) := (#[], #[])
  for (name, claim) in summary.claims do
    let answers := world.answers name claim
    if answers.isEmpty then
      let message := s!"{shown name}, which the statement has, is not there"
      findings := findings.push { rule := "missing", declaration := shown name, message }
      reported := reported.push name
    else if !answers.all (fills claim <| world.claim ·) then
      findings := findings.push (world.finding "statement" name s!"{shown name} does not say what the statement says")
      reported := reported.push name
  let changed := summary.meanings.filter fun (name, meaning) =>
    !(world.find? name).any (fills meaning <| world.meaning ·)
  for (name, _) in changed do
    if reported.contains name || changed.any (·.1 == name.getPrefix) then continue
    let name := if name matches .str _ "_unsafe_rec" then name.getPrefix else name
    let how := if (world.find? name).isNone then "is gone"
      else if world.standIns.contains name && !summary.standIns.contains name then
        "is given other code to run, by `implemented_by` or `extern`"
      else "is not defined as in the statement"
    findings := findings.push (world.finding "definition" name s!"{shown name} {how}")
  return findings

/-- The axioms that `answers` rest on, and a finding for each that is not permitted. -/
def axiomsOf (world : World) (summary : Summary) (answers : Array Name) : Array Name × Array Finding := Id.run do
  -- A `csimp` lemma replaces a function's code with another's, so it must be as sound as the proof.
  let rewrites := world.own.valuesArray.filter fun info => world.rewritesCode && match info.type.eq? with
    | some (_, .const name _, .const ..) => summary.meanings.any (·.1 == name)
    | _ => false
  -- A declaration does not mention all that Lean made up for it, such as the default of a field.
  let parts := world.own.valuesArray.filter fun info =>
    !answers.contains info.name && answers.contains (world.owner info.name) && usesSorry info
  let uses (name : Name) := (world.find? name).elim #[] (·.getUsedConstantsAsSet.toArray)
  let reached := reach (answers ++ (rewrites ++ parts).map (·.name)) uses
  let axioms := reached.filter fun (name, _) => world.find? name matches some (.axiomInfo _)
  let mut findings := #[]
  for (name, user) in axioms do
    let user := if user.isAnonymous then name else user
    if name == ``sorryAx then
      let others := reached.toList.filter fun (other, _) => (world.own[other]?).any usesSorry
      for user in (world.owner user :: others.map (world.owner ·.1)).eraseDups do
        findings := findings.push (world.finding "axiom" user s!"{shown user} uses `sorry`")
    else if name.components.contains `_native || native.contains name then
      findings := findings.push <| world.finding "native" user
        s!"{shown user} trusts compiled code (`native_decide` or `bv_decide`), by the axiom {name}"
    else if !permitted.contains name then
      findings := findings.push (world.finding "axiom" user s!"{shown user} rests on the axiom {userName name}")
  return (axioms.map (·.1), findings)

def judge (world : World) (summary : Summary) : IO Json := do
  -- Once the kernel has accepted them, constants are looked up among those that it checked.
  let (world, refused) ← try pure ({ world with base := ← world.base.replay world.own }, #[]) catch error =>
    let culprit := world.own.keys.find? fun name => ((toString error).splitOn s!"'{name}':\n").length > 1
    let complaint := ((toString error).splitOn "(kernel) ").getLast!
    pure (world, #[world.finding "kernel" (culprit.getD .anonymous) s!"the kernel refuses it: {complaint}"])
  let answersTo (claims : Array (Name × Expr)) :=
    claims.flatMap fun (name, claim) => (world.answers name claim).map (·.name)
  let unchecked := answersTo (summary.claims.filter (!summary.unsafeClaims.contains ·.1)) |>.filter fun name =>
    refused.isEmpty && (world.find? name).any fun info => info.isUnsafe || info.isPartial
  let unchecked := unchecked.map fun name =>
    world.finding "kernel" name s!"{shown name} is unsafe, so it proves nothing"
  let (axioms, forbidden) := axiomsOf world summary (answersTo summary.claims)
  let findings := compare world summary ++ forbidden ++ refused ++ unchecked
  return .mkObj [("findings", toJson findings), ("axioms", toJson (axioms.map toString |>.qsort (· < ·)))]

/-- What `proof/checker.rs` needs to know of the statement. -/
def stated (world : World) (summary : Summary) : Json :=
  let names (names : Array Name) := toJson (names.map shown)
  let replaced := summary.standIns.filter fun name => !(world.find? name matches some (.opaqueInfo _))
  let unfinished := ((summary.claims ++ summary.meanings).filter (·.2.hasSorry)).toList.map (world.owner ·.1)
  let unfinished := unfinished.filter (!world.openProofs.contains ·)
  .mkObj [("theorems", names (summary.claims.map (·.1))), ("replaced", names replaced),
    ("unfinished", names unfinished.eraseDups.toArray), ("has_examples", summary.claims.any (isExample ·.1))]

/-- As `proof/checker.rs` writes it. -/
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
  let world ← load job.trusted job.own
  if job.step == "judge" then
    IO.println (← judge world (unsafeCast (← readModuleData job.summary).1)).compress
    return
  let world ← world.withOpenProofs
  match summarise world job.theorems with
  | .error message => IO.println (Json.mkObj [("Err", message)]).compress
  | .ok summary =>
    saveModuleData job.summary `TwinfuzzSummary (unsafeCast summary)
    IO.println (Json.mkObj [("Ok", stated world summary)]).compress
