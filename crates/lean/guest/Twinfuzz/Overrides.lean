import Lean

/-! Refuses a function whose running code is not what a proof would be about.

Lean's compiler takes other code for a definition on the word of an attribute, of a `csimp` lemma, or of a name that
ends in `_unsafe_rec`. Lean and the project's packages are trusted to use these well; the user's modules are not. -/

namespace Twinfuzz
open Lean Meta

def userName (name : Name) : Name := (privateToUserName? name).getD name

def constantsOf (module : Name) : CoreM (Array Name) := do
  let env ← getEnv
  return (env.getModuleIdx? module).elim #[] fun index => env.header.moduleData[index.toNat]!.constNames

/-- The user's own modules, which are not trusted. -/
structure OwnCode where
  modules : Array Name
  /-- Whether the source has a `local csimp`. A compiled module does not record that, so any lemma
  of the right form may have had it. -/
  hasLocalCsimp : Bool

def OwnCode.declares (own : OwnCode) (env : Environment) (name : Name) : Bool :=
  env.contains name && (env.getModuleIdxFor? name).any (own.modules.contains env.header.moduleNames[·.toNat]!)

/-- The user's `csimp` lemmas, scoped ones too. -/
def OwnCode.rewrites (own : OwnCode) : MetaM (Array Compiler.CSimp.Entry) := do
  let env ← getEnv
  if own.hasLocalCsimp then
    return (← own.modules.flatMapM (constantsOf ·)).filterMap fun thmName => do
      let (_, .const fromDeclName _, .const toDeclName _) ← (← env.find? thmName).type.eq? | none
      return { fromDeclName, toDeclName, thmName }
  let entries := (own.modules.filterMap env.getModuleIdx?).flatMap (Compiler.CSimp.ext.ext.getModuleEntries env ·)
  return entries.map fun | .global entry | .scoped _ entry => entry

/-- Visits `start`, and each name that a visit gives, once. -/
def visitAll (start : List Name) (visit : Name → MetaM (List Name)) : MetaM Unit := do
  let mut (seen, waiting) := (NameSet.empty, start)
  repeat
    let name :: rest := waiting | break
    waiting := rest
    unless seen.contains name do
      seen := seen.insert name
      waiting := (← visit name) ++ waiting

/-- The axioms under `name`, but for Lean's three standard ones. -/
def doubtfulAxioms (name : Name) : MetaM (Array Name) :=
  return (← collectAxioms name).filter (![``propext, ``Classical.choice, ``Quot.sound].contains ·)

def describeAxiom (name : Name) : String := if name == ``sorryAx then "`sorry`" else s!"the axiom {userName name}"

/-- Refuses a `csimp` lemma that rests on another axiom, is unsafe, or does not pass the kernel. -/
def refuseUnproved (own : OwnCode) (rewrite : Compiler.CSimp.Entry) : MetaM Unit := do
  let refuse (fault : String) : MetaM Unit :=
    throwError "the `csimp` lemma {userName rewrite.thmName} {fault}, and makes {userName rewrite.toDeclName} run in \
      place of {userName rewrite.fromDeclName}, the definition that proofs are about. Prove the lemma, or remove the \
      attribute."
  if let some name := (← doubtfulAxioms rewrite.thmName)[0]? then refuse s!"rests on {describeAxiom name}"
  let env ← getEnv
  visitAll [rewrite.thmName] fun name => do
    unless own.declares env name do return []
    let info ← getConstInfo name
    if info.isUnsafe then refuse "is unsafe"
    -- A file can switch the kernel off, so a copy of each declaration goes through it here.
    if let some value := info.value? (allowOpaque := true) then
      let copy := { info.toConstantVal with name := `Twinfuzz.copy }
      let declaration := .defnDecl { toConstantVal := copy, value, hints := .opaque, safety := .safe }
      if env.addDeclCore 0 0 declaration none matches .error _ then refuse "does not pass the kernel"
    return info.getUsedConstantsAsSet.toList

/-- The attribute that gives a definition other code than its body. -/
def overrideAttribute? (env : Environment) (info : ConstantInfo) : Option String :=
  if isExtern env info.name then "extern"
  -- An opaque constant, such as a `partial def`, has no logical body to differ from.
  else if info matches .opaqueInfo _ then none
  else if (Compiler.getImplementedBy? env info.name).isSome then "implemented_by"
  else if (getInitFnNameFor? env info.name).isSome then "init"
  else none

/-- Checks all the code that a call of one of `functions` may run. -/
def refuseOverrides (own : OwnCode) (functions : List Name) : MetaM Unit := do
  let env ← getEnv
  let rewrites ← own.rewrites
  let follow (applying : Array Compiler.CSimp.Entry) : MetaM (List Name) := do
    applying.forM (refuseUnproved own)
    return applying.toList.map (·.toDeclName)
  -- Library code is not walked, and once it is inlined it may call any function of a library.
  let replacements ← follow (rewrites.filter (!own.declares env ·.fromDeclName))
  visitAll (functions ++ replacements) fun name => do
    let recursion := Compiler.mkUnsafeRecName name
    -- The one that Lean makes for a recursive definition is of a kind, `partial`, that no source can declare.
    let isHandWritten := own.declares env recursion && (env.find? recursion).any (!·.isPartial)
    if isHandWritten && env.find? name matches some (.defnInfo _) then
      throwError "{userName recursion} would run in place of {userName name}, the definition that proofs are about. \
        Give it another name."
    unless own.declares env name do return []
    let info ← getConstInfo name
    if info matches .thmInfo _ then return []
    if let some mark := overrideAttribute? env info then
      throwError "{userName name} is marked `{mark}`, so the code that would run is not the definition that proofs \
        are about. Remove the attribute, or name the implementation as the target."
    let replacements ← follow (rewrites.filter (·.fromDeclName == name))
    let implementation := (Compiler.getImplementedBy? env name).toList
    return recursion :: implementation ++ replacements ++ info.getUsedConstantsAsSet.toList

/-- Checks what the caller of `function` runs besides it, such as the instance that decides a proposition. -/
def refuseUnsoundInstances (own : OwnCode) (function : Name) (caller : List DefinitionVal) : MetaM Unit := do
  let env ← getEnv
  let helpers ← (caller.flatMap (·.value.getUsedConstants.toList)).eraseDups.filterM fun name =>
    return own.declares env name && (← isInstance name)
  refuseOverrides own helpers
  -- What the function itself rests on, such as an unfinished proof of termination, is no fault of a helper.
  let inherited ← doubtfulAxioms function
  for helper in helpers do
    if let some name := (← doubtfulAxioms helper).find? (!inherited.contains ·) then
      throwError "the instance {userName helper} rests on {describeAxiom name}, so its answers need not be those that \
        proofs are about. Finish its proof."

end Twinfuzz
