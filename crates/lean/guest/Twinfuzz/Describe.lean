import Twinfuzz.Codec
import Twinfuzz.Overrides

/-! Describes functions of a compiled module, and writes the module `TwinfuzzEntry` that calls them.

It runs once for each build. For the function with index 0 it defines `Twinfuzz.entry0.call`, which
`serve` in `Driver.lean` then runs for each input. -/

namespace Twinfuzz
open Lean Meta

/-- The definitions that the user wrote, in their order, without those that Lean generated. -/
def written (module : Name) : MetaM (Array Name) := do
  let line (name : Name) : MetaM _ := return (← findDeclarationRangesCore? name).map (·.range.pos.line, name)
  let placed ← (← constantsOf module).filterMapM line
  (placed.qsort (·.1 < ·.1) |>.map (·.2)).filterM fun name => do
    let info ← getConstInfo name
    let env ← getEnv
    return (info matches .defnInfo _ | .opaqueInfo _) && !(userName name).isInternalDetail
      && !env.isProjectionFn name && !(← isInstance name)
      && !(← isInstance name.getPrefix) && ((← isPropFormerType info.type) || !(← isTypeFormerType info.type))

/-- The public functions, by their last name where that is clear. -/
def publicFunctions (module : Name) : MetaM (Array String) := do
  let all ← written module
  let names ← all.filterM fun name => do
    return !isPrivateName name && name != `main && !(← getEnv).contains name.getPrefix
      && (← getConstInfo name).type.isForall && !(← isPropFormerType (← getConstInfo name).type)
  return names.map fun name =>
    if (all.filter (·.getString! == name.getString!)).size == 1 then name.getString! else name.toString

/-- The definition that a target names, by its full name or by the end of it. -/
def resolve (module : Name) (wanted : String) : MetaM Name := do
  let name := (wanted.replace "::" ".").toName
  let all ← written module
  if let some exact := all.find? (userName · == name) then return exact
  let listed (names : Array Name) := ", ".intercalate (names.map (toString <| userName ·)).toList
  match all.filter (name.isSuffixOf ·) with
  | #[only] => return only
  | #[] => if (← getEnv).contains name then return name else
    throwError "there is no definition {wanted}; the file has: {listed all}"
  | several => throwError "{wanted} could be any of {listed several}: give its full name"

/-- The function that turns a result of `type` into its outcome's line, and whether that can be an
error. -/
partial def outcomeWriter (type : Expr) : DeriveM (Expr × Bool) := do
  let type := (← whnfCore type).cleanupAnnotations
  let failing (combinator : Name) (error value : Expr) : DeriveM (Expr × Bool) := do
    let error ← if error.isConstOf ``IO.Error then pure (mkConst ``Writer.ioError) else (·.write) <$> codecOf error
    return (← mkAppM combinator #[error, (← outcomeWriter value).1], true)
  match type.getAppFnArgs with
  | (``Except, #[error, value]) =>
    failing (if (← supportName? error.getAppFn.constName) == "Failure" then ``Writer.failure else ``Writer.except) error value
  | (``EIO, #[error, value]) => failing ``Writer.effect error value
  | (``BaseIO, #[value]) =>
    let (rest, fallible) ← outcomeWriter value
    return (← mkAppM ``Writer.infallible #[rest], fallible)
  | (name, _) =>
    unless name.getRoot == `Std || (← supportName? name).isSome do
      if let some unfolded ← unfoldDefinition? type then return ← outcomeWriter unfolded
    return (← mkAppM ``Writer.returned #[(← codecOf type).write], false)

/-- A proposition as a `Bool`. -/
partial def decided (claim : Expr) : MetaM Expr := do
  try mkDecide claim catch _ =>
    let some unfolded ← unfoldDefinition? claim | throwError "it is a proposition: give it a `Decidable` instance"
    decided unfolded

/-- Builds the reader that takes the arguments which `call` still lacks, and then makes the call.
Instances are synthesised, and hypotheses decided. Gives that reader (`none` if a parameter is
unsupported), the parameters, and whether the call can give an error. -/
partial def callerOf (call : Expr) (values : Array (Expr × Option Codec) := #[]) (parameters : Array Json := #[]) :
    DeriveM (Option Expr × Array Json × Bool) := do
  let type ← inferType call
  -- An alias may hide more parameters, but an action is itself a function, of the world.
  let isAction := (← whnfR type).isAppOf ``EIO || type.isAppOf ``BaseIO
  let unfolded ← whnf type
  if let .forallE name domain later binder := if isAction then type else unfolded then
    if later.isForall && (← supportName? later.bindingDomain!.getAppFn.constName) == "OrderedField" then
      modify ({ · with isOverReals := true })
      return ← callerOf (mkApp call (mkConst `Rat)) values parameters
    if binder.isInstImplicit && !domain.hasFVar then
      return ← callerOf (mkApp call (← synthInstance domain)) values parameters
    return ← withLocalDeclD name domain fun value => do
      if ← isProp domain then return ← callerOf (mkApp call value) (values.push (value, none)) parameters
      let default := domain.getOptParamDefault?
      let name := (← nameOf? value).getD s!"arg{parameters.size + 1}"
      let described (shape : Json) :=
        parameters.push (.mkObj [("name", name), ("shape", shape), ("has_default", default.isSome)])
      match ← observing (codecOf domain) with
      | .ok codec =>
        let read ← default.elim (pure codec.read) (mkAppM ``Reader.orDefault #[codec.read, ·])
        callerOf (mkApp call value) (values.push (value, some { codec with read })) (described codec.shape)
      | .error error =>
        let shape := kind "unsupported" [("name", ← error.toMessageData.toString)]
        callerOf (mkApp call value) values (described shape)
  if parameters.size > (values.filter (·.2.isSome)).size then return (none, parameters, false)
  let call ← if unfolded.isProp then decided call else pure call
  let (finish, fallible) ← try outcomeWriter (← inferType call) catch error =>
    throwError "its result holds {error.toMessageData}, which cannot be compared. Write a definition that calls it \
      and returns plain data, and name that as the target."
  let action := Expr.lam `unit (mkConst ``Unit) (mkApp finish call) .default
  let read ← try readInto values action catch error =>
    throwError "no inputs can be made for the hypothesis {error.toMessageData}. Give it a `Decidable` instance."
  return (read, parameters, fallible)

/-- Defines `stem.call`, and gives the signature. -/
def describe (module : Name) (own : OwnCode) (wanted : String) (stem : Name) : MetaM Json := do
  let name ← resolve module wanted
  if isNoncomputable (← getEnv) name then
    throwError "{wanted} is noncomputable, so it cannot run. Write a computable version (over Float or Rat rather \
      than ℝ, with decidable conditions), prove that it is the same, and name it as the target."
  refuseOverrides own [name]
  let info ← getConstInfo name
  let before ← getEnv
  let derive : DeriveM _ := do
    let (read, rest) ← callerOf (mkConst name (info.levelParams.map fun _ => 0))
    read.forM (define (stem ++ `call))
    return (read.isSome, rest)
  let ((callable, parameters, fallible), derived) ← derive.run { stem }
  let declared ← getEnv
  -- The definitions replace the axioms that stood for them.
  setEnv before
  refuseUnsoundInstances own name derived.definitions
  if callable then
    addAndCompile <| .mutualDefnDecl <| derived.definitions.map fun definition =>
      { definition with type := (declared.find? definition.name).elim definition.type (·.type) }
  let text := (← PrettyPrinter.ppSignature name).fmt.pretty 1000 |>.replace "✝" ""
  return .mkObj [("text", s!"def {text}"), ("parameters", toJson parameters), ("fallible", fallible),
    ("types", .mkObj derived.shapes)]

end Twinfuzz

open Lean Twinfuzz in
/-- Arguments: the folder to write to, the module, the user's other modules (with commas), whether any has a
`local csimp`, the functions. -/
unsafe def main (arguments : List String) : IO Unit := do
  let folder :: module :: own :: localCsimp :: functions := arguments | throw (.userError "too few arguments")
  let module := module.toName
  let modules := (own.splitOn ",").toArray.map (·.toName) |>.push module
  let own : OwnCode := { modules, hasLocalCsimp := localCsimp == "true" }
  enableInitializersExecution
  let env ← importModules #[{ module := `Twinfuzz.Driver }, { module }] {} (loadExts := true)
  let job : MetaM Json := do
    let signatures ← functions.mapIdxM fun index function => do
      let before ← getEnv
      try return Json.mkObj [("Ok", ← describe module own function (`Twinfuzz ++ .mkSimple s!"entry{index}"))]
      catch error => setEnv before; return .mkObj [("Err", ← error.toMessageData.toString)]
    return .mkObj [("functions", toJson (← publicFunctions module)), ("signatures", toJson signatures)]
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0 }
  let (description, state, _) ← job.toIO context { env := env.setMainModule `TwinfuzzEntry }
  for message in state.messages.toList do
    if message.severity matches .error then throw (.userError (← message.data.toString))
  writeModule state.env (folder / "TwinfuzzEntry.olean")
  IO.FS.writeFile (folder / "description.json") description.compress
