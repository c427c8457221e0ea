import Lean

/-! Judges a compiled proof against a compiled statement. Both are loaded as data: none of their code runs here.
`record` sums up the statement; `judge`, in another process, holds the proof to that summary. -/

namespace Twinfuzz.Audit
open Lean

def permitted : List Name := [``propext, ``Classical.choice, ``Quot.sound]

def native : List Name := [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler]

def userName (name : Name) : Name := (privateToUserName? name).getD name

/-- A module and all that it imports. -/
structure World where
  /-- The toolchain and the project's dependencies, which are trusted. -/
  base : Environment
  /-- What the user's own modules declare, which is not. -/
  own : Std.HashMap Name ConstantInfo := {}
  /-- Module and line. -/
  places : NameMap (Name × Nat) := {}
  /-- What runs in place of a definition. -/
  standIns : NameMap Expr := {}
  rewritesCode : Bool := false

def World.find? (world : World) (name : Name) : Option ConstantInfo :=
  world.base.toKernelEnv.find? name <|> world.own[name]?

structure Modules where
  seen : NameSet := {}
  trusted : Array Import := #[{ module := `Init }]
  own : Array (Name × ModuleData) := #[]

partial def readModules (trusted : List String) (module : Name) : StateT Modules IO Unit := do
  if (← get).seen.contains module then return
  modify fun state => { state with seen := state.seen.insert module }
  let file ← findOLean module
  if trusted.any fun folder => file.toString.startsWith (folder ++ "/") then
    return ← modify fun state => { state with trusted := state.trusted.push { module } }
  -- A file that begins with `module` is compiled to three parts, of which the last has everything.
  let parts ← #[file, file.addExtension "server", file.addExtension "private"].filterM (·.pathExists)
  let some (data, _) := (← readModuleDataParts parts).back? | throw (.userError s!"{module} is not built")
  data.imports.forM (readModules trusted ·.module)
  modify fun state => { state with own := state.own.push (module, data) }

unsafe def load (trusted : List String) (root : Name) : IO World := do
  let ((), modules) ← (readModules trusted root).run {}
  let mut world : World := { base := ← importModules modules.trusted {} }
  for (module, data) in modules.own do
    for info in data.constants do
      world := { world with own := world.own.insert info.name info }
    for (extension, entries) in data.entries do
      for entry in entries do
        if extension == ``declRangeExt then
          let (name, ranges) : Name × DeclarationRanges := unsafeCast entry
          world := { world with places := world.places.insert name (module, ranges.selectionRange.pos.line) }
        else if extension == ``Compiler.implementedByAttr then
          let (name, standIn) : Name × Name := unsafeCast entry
          world := { world with standIns := world.standIns.insert name (mkConst standIn) }
        else if extension == ``externAttr then
          let (name, _) : Name × ExternAttrData := unsafeCast entry
          world := { world with standIns := world.standIns.insert name (mkStrLit "extern") }
        else if extension == ``Compiler.CSimp.ext then
          world := { world with rewritesCode := true }
  return world

/-- Unfolds what Lean made up (matchers, nested proofs), as their names depend on what else a file holds. -/
partial def World.normalise (world : World) (term : Expr) (open_ : List Name := []) : Expr :=
  term.replace fun part => do
    let .const name@(.str _ last) levels := part | none
    guard (["_", "match_", "proof_"].any (last.startsWith ·) && !open_.contains name && !world.standIns.contains name)
    guard (world.own.contains name)
    let expand (info : ConstantInfo) (body : Expr) :=
      world.normalise (body.instantiateLevelParams info.levelParams levels) (name :: open_)
    match ← world.find? name with
    | info@(.thmInfo _) => mkApp (mkStrLit "a proof of") (expand info info.type)
    | info@(.defnInfo { value, safety := .safe, .. }) => expand info value
    | _ => none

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
  let recursion := [info.name ++ `_unsafe_rec].filter world.own.contains
  let runs := mkAppN (named "runs" recursion) (world.standIns.find? info.name).toArray
  let meaning := mkApp3 (mkStrLit s!"{info.levelParams} {info.isUnsafe} {info.isPartial}") info.type body runs
  if world.own.contains info.name then world.normalise meaning else meaning

/-- A theorem's meaning is its statement alone. -/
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

def summarise (world : World) (root : Name) (wanted : List String) : Except String Summary := do
  let line (name : Name) := (world.places.find? name).elim 0 (·.2)
  let theorems := world.own.valuesArray.filter (· matches .thmInfo _) |>.qsort (line ·.name < line ·.name)
  let written := theorems.filter fun info => (world.places.find? info.name).any (·.1 == root)
  let listed (infos : Array ConstantInfo) := ", ".intercalate (infos.map (toString <| userName ·.name)).toList
  if written.isEmpty then throw "it states no theorem"
  let choose (name : String) : Except String ConstantInfo :=
    let endings := written.filter fun info => name.toName.isSuffixOf info.name
    match written.find? (fun info => userName info.name == name.toName), endings with
    | some exact, _ | _, #[exact] => pure exact
    | _, #[] => throw s!"it has no theorem {name}, only {listed written}"
    | _, several => throw s!"{name} could be any of {listed several}: give its full name"
  let chosen ← if wanted.isEmpty then pure written else wanted.toArray.mapM choose
  let claims := chosen.map fun info => (info.name, world.claim info)
  let meaning (name : Name) := (world.find? name).elim default world.meaning
  let mentioned := (claims.flatMap (·.2.getUsedConstants) ++ permitted).toList.eraseDups
  let names := reach mentioned.toArray (meaning · |>.getUsedConstants)
  let standIns := names.map (·.1) |>.filter world.standIns.contains
  return { claims, standIns, meanings := names.map fun (name, _) => (name, meaning name) }

structure Finding where
  rule : String
  declaration : Option String := none
  module : Option String := none
  line : Option Nat := none
  message : String
  deriving ToJson

def World.finding (world : World) (rule : String) (name : Name) (message : String) : Finding :=
  -- What Lean made up stands where the declaration that it serves does.
  let owners := (List.range name.components.length).map fun count => count.repeat Name.getPrefix name
  let place := owners.findSome? world.places.find?
  { rule, declaration := toString (userName name)
    module := place.map (toString ·.1), line := place.map (·.2), message }

def compare (world : World) (summary : Summary) : Array Finding := Id.run do
  let mut findings := #[]
  for (name, claim) in summary.claims do
    let some info := world.find? name
      | findings := findings.push (world.finding "missing" name s!"there is no theorem {userName name}"); continue
    if world.claim info != claim then
      let message := s!"{userName name} does not say what the statement says"
      findings := findings.push (world.finding "statement" name message)
  let changed := summary.meanings.filter fun (name, meaning) => (world.find? name).map world.meaning != some meaning
  for (name, _) in changed do
    let isChanged (other : Name) := changed.any (·.1 == other)
    if isChanged name.getPrefix then continue
    let name := if name matches .str _ "_unsafe_rec" then name.getPrefix else name
    let how := if (world.find? name).isNone then "is gone"
      else if world.standIns.contains name && !summary.standIns.contains name then
        "is given other code to run, by `implemented_by` or `extern`"
      else "is not defined as in the statement"
    findings := findings.push (world.finding "definition" name s!"{userName name} {how}")
  return findings

/-- The axioms that the proofs rest on, and a finding for each that is not permitted. -/
def axiomsOf (world : World) (summary : Summary) : Array Name × Array Finding := Id.run do
  -- A `csimp` lemma replaces a function's code with another's, so it must be as sound as the proof.
  let rewrites := world.own.valuesArray.filter fun info => world.rewritesCode && match info.type.eq? with
    | some (_, .const name _, .const ..) => summary.meanings.any (·.1 == name)
    | _ => false
  let uses (name : Name) := (world.find? name).elim #[] (·.getUsedConstantsAsSet.toArray)
  let reached := reach (summary.claims.map (·.1) ++ rewrites.map (·.name)) uses
  let axioms := reached.filter fun (name, _) => world.find? name matches some (.axiomInfo _)
  let findings := axioms.filter (!permitted.contains ·.1) |>.map fun (name, user) =>
    let user := if user.isAnonymous then name else user
    if name.components.contains `_native || native.contains name then
      world.finding "native" user
        s!"{userName user} trusts compiled code (`native_decide` or `bv_decide`), by the axiom {name}"
    else if name == ``sorryAx then world.finding "axiom" user s!"{userName user} uses `sorry`"
    else world.finding "axiom" user s!"{userName user} rests on the axiom {userName name}"
  return (axioms.map (·.1), findings)

def judge (world : World) (summary : Summary) : IO Json := do
  -- Once the kernel has accepted them, constants are looked up among those that it checked.
  let (world, refused) ← try pure ({ world with base := ← world.base.replay world.own }, #[]) catch error =>
    let culprit := world.own.keys.find? fun name => ((toString error).splitOn s!"'{name}':\n").length > 1
    let complaint := ((toString error).splitOn "(kernel) ").getLast!
    pure (world, #[world.finding "kernel" (culprit.getD .anonymous) s!"the kernel refuses it: {complaint}"])
  let unchecked := summary.claims.filter fun (name, _) =>
    refused.isEmpty && world.own.contains name && (world.base.toKernelEnv.find? name).isNone
  let unchecked := unchecked.map fun (name, _) =>
    world.finding "kernel" name s!"{userName name} is unsafe, so it proves nothing"
  let (axioms, forbidden) := axiomsOf world summary
  let findings := compare world summary ++ forbidden ++ refused ++ unchecked
  return .mkObj [("findings", toJson findings), ("axioms", toJson (axioms.map toString |>.qsort (· < ·)))]

end Twinfuzz.Audit

open Lean Twinfuzz.Audit in
/-- Arguments: `record` or `judge`, the summary's file, the module, the search path, its trusted part, theorems. -/
unsafe def main (arguments : List String) : IO Unit := do
  let step :: file :: root :: searched :: trusted :: wanted := arguments | throw (.userError "too few arguments")
  searchPathRef.set (System.SearchPath.parse searched)
  let world ← load (trusted.splitOn ":") root.toName
  if step == "judge" then
    IO.println (← judge world (unsafeCast (← readModuleData file).1)).compress
  else match summarise world root.toName wanted with
    | .error message => IO.println (Json.mkObj [("Err", message)]).compress
    | .ok summary =>
      saveModuleData file `TwinfuzzSummary (unsafeCast summary)
      let names (names : Array Name) := toJson (names.map (toString <| userName ·))
      let replaced := summary.standIns.filter fun name => !(world.find? name matches some (.opaqueInfo _))
      let stated := Json.mkObj [("theorems", names (summary.claims.map (·.1))), ("replaced", names replaced)]
      IO.println (Json.mkObj [("Ok", stated)]).compress
