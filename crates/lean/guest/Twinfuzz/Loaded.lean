import Lean

/-! Loads a compiled file and its imports as data, for `Audit.lean`.

The user's modules are read from their `.olean` files and never imported, so none of their code runs
here. Their declarations are kept apart from the trusted ones until the kernel has replayed them. -/

namespace Twinfuzz.Audit
open Lean

/-- A module and all that it imports. -/
structure Loaded where
  /-- The toolchain and the packages of the statement's project, which are trusted. -/
  base : Environment
  /-- What the user's own modules declare. It is not trusted. -/
  own : Std.HashMap Name ConstantInfo := {}
  /-- The constants of the file itself. -/
  declared : Array Name := #[]
  /-- The module and the line of each declaration that the user wrote. -/
  locations : NameMap (Name × Nat) := {}
  /-- What runs in place of a definition, by `implemented_by` or `extern`. -/
  overrides : NameMap Expr := {}
  /-- Whether one of the user's modules has a `csimp` lemma. -/
  rewritesCode : Bool := false
  /-- In a statement: the unfinished definitions whose type is a proposition. -/
  openProofs : Array Name := #[]

def Loaded.find? (loaded : Loaded) (name : Name) : Option ConstantInfo :=
  loaded.base.toKernelEnv.find? name <|> loaded.own[name]?

/-! A term carries facts about itself, such as its hash and its loose variables, and the kernel believes them. Code
that runs in the compiler can forge those, so each term is built again. -/

def rebuildName : Name → Name
  | .anonymous => .anonymous
  | .str stem last => .str (rebuildName stem) (String.fromUTF8! last.toUTF8)
  | .num stem last => .num (rebuildName stem) last

def rebuildLevel : Level → Level
  | .zero => .zero
  | .succ level => .succ (rebuildLevel level)
  | .max left right => .max (rebuildLevel left) (rebuildLevel right)
  | .imax left right => .imax (rebuildLevel left) (rebuildLevel right)
  | .param name => .param (rebuildName name)
  | .mvar id => .mvar id

/-- Remembers terms by their address, so that what was shared stays shared. -/
abbrev RebuildM := StateRefT (Std.HashMap USize Expr) IO

unsafe def rebuild (term : Expr) : RebuildM Expr := do
  if let some known := (← get)[ptrAddrUnsafe term]? then return known
  let fresh : Expr ← match term with
    | .bvar index => pure (.bvar index)
    | .sort level => pure (.sort (rebuildLevel level))
    | .const name levels => pure (.const (rebuildName name) (levels.map rebuildLevel))
    | .lit literal => pure (.lit literal)
    | .app function argument => pure (.app (← rebuild function) (← rebuild argument))
    | .lam name type body binder => pure (.lam name (← rebuild type) (← rebuild body) binder)
    | .forallE name type body binder => pure (.forallE name (← rebuild type) (← rebuild body) binder)
    | .letE name type value body flag => pure (.letE name (← rebuild type) (← rebuild value) (← rebuild body) flag)
    | .mdata _ inner => rebuild inner
    | .proj name index inner => pure (.proj (rebuildName name) index (← rebuild inner))
    | .fvar _ | .mvar _ => throw (.userError "a declaration has a free variable or a metavariable")
  modify (·.insert (ptrAddrUnsafe term) fresh)
  return fresh

unsafe def rebuildConstant (info : ConstantInfo) : RebuildM ConstantInfo := do
  let header : ConstantVal :=
    { name := rebuildName info.name, levelParams := info.levelParams.map rebuildName, type := ← rebuild info.type }
  match info with
  | .defnInfo info => return .defnInfo { info with toConstantVal := header, value := ← rebuild info.value }
  | .thmInfo info => return .thmInfo { info with toConstantVal := header, value := ← rebuild info.value }
  | .opaqueInfo info => return .opaqueInfo { info with toConstantVal := header, value := ← rebuild info.value }
  | .axiomInfo info => return .axiomInfo { info with toConstantVal := header }
  | .inductInfo info => return .inductInfo { info with toConstantVal := header }
  | .ctorInfo info => return .ctorInfo { info with toConstantVal := header }
  | .recInfo info =>
    let rules ← info.rules.mapM fun rule => return { rule with rhs := ← rebuild rule.rhs }
    return .recInfo { info with toConstantVal := header, rules }
  | .quotInfo _ => return info

/-- A file that begins with `module` is compiled to three parts, of which the last has everything. -/
def readModule (file : System.FilePath) : IO ModuleData := do
  let parts ← #[file, file.addExtension "server", file.addExtension "private"].filterM (·.pathExists)
  let some (data, _) := (← readModuleDataParts parts).back? | throw (.userError s!"{file} is not built")
  return data

/-- `trusted` are imported from the search path. `own` are the user's modules with their files, the audited one last.
The imports that those files claim are not followed: whatever else they rest on, the kernel will miss. -/
unsafe def load (trusted : Array Name) (own : Array (Name × System.FilePath)) : IO Loaded := do
  let mut loaded : Loaded := { base := ← importModules ((#[`Init] ++ trusted).map ({ module := · })) {} }
  for (module, file) in own do
    let data ← readModule file
    let constants ← (data.constants.mapM rebuildConstant).run' {}
    loaded := { loaded with declared := constants.map (·.name) }
    for info in constants do
      loaded := { loaded with own := loaded.own.insert info.name info }
    for (extension, entries) in data.entries do
      for entry in entries do
        if extension == ``declRangeExt then
          let (name, ranges) : Name × DeclarationRanges := unsafeCast entry
          loaded := { loaded with locations := loaded.locations.insert name (module, ranges.selectionRange.pos.line) }
        else if extension == ``Compiler.implementedByAttr then
          let (name, implementation) : Name × Name := unsafeCast entry
          loaded := { loaded with overrides := loaded.overrides.insert name (mkConst implementation) }
        else if extension == ``externAttr then
          let (name, _) : Name × ExternAttrData := unsafeCast entry
          loaded := { loaded with overrides := loaded.overrides.insert name (mkStrLit "extern") }
        else if extension == ``Compiler.CSimp.ext then
          loaded := { loaded with rewritesCode := true }
  return loaded

end Twinfuzz.Audit
