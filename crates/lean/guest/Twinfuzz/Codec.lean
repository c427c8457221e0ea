import Lean
import Twinfuzz.Driver

/-! Derives, for a type, its description and the code that reads and writes its values.

The code is put together from the combinators of `Driver.lean`. For `List (Option Nat)` the reader
is `Reader.list (Reader.option Reader.nat)`. An inductive type gets definitions of its own, which
may be recursive. -/

namespace Twinfuzz
open Lean Meta

structure Codec where
  /-- The type, in the JSON that `crates/value/src/description.rs` reads. -/
  shape : Json
  /-- A `Reader` of the type. -/
  read : Expr
  /-- A `Writer` of the type. -/
  write : Expr
  deriving Inhabited

/-- The inductive types met so far. Their readers and writers may call each other. -/
structure Derived where
  /-- The prefix of the names that are defined. -/
  stem : Name
  codecs : Array (Expr × Codec) := #[]
  shapes : List (String × Json) := []
  definitions : List DefinitionVal := []
  /-- Whether the function is a generated model over the reals, whose rationals stand for floats. -/
  isOverReals := false

abbrev DeriveM := StateRefT Derived MetaM

/-- A shape in that JSON. -/
def kind (name : String) (rest : List (String × Json) := []) : Json := .mkObj (("kind", name) :: rest)

def integers (min max : Option Int) : Json :=
  kind "int" [("min", toJson (min.map toString)), ("max", toJson (max.map toString))]

def readerOf (type : Expr) : Expr := mkApp (mkConst ``Reader) type

/-- Queues a definition. All are added together in the end, as they may be mutually recursive. -/
def define (name : Name) (value : Expr) : DeriveM Unit := do
  let value ← instantiateMVars value
  let definition := { name, levelParams := [], type := ← inferType value, value, hints := .opaque, safety := .unsafe }
  modify fun state => { state with definitions := definition :: state.definitions }

/-- The codec that `Reader.name` and `Writer.name` make from those of the `parts`. -/
def combine (name : Name) (shape : Json) (parts : Array Codec := #[]) (more : Array Expr := #[]) : MetaM Codec :=
  return { shape, read := ← mkAppM (``Reader ++ name) (parts.map (·.read) ++ more)
           write := ← mkAppM (``Writer ++ name) (parts.map (·.write) ++ more) }

/-- `function` as one from `source` to `target`, with its other arguments inferred. -/
def conversion (function : Name) (source target : Expr) : MetaM Expr := withLocalDeclD `value source fun value => do
  let head ← mkConstWithFreshMVarLevels function
  let (arguments, binders, result) ← forallMetaTelescope (← inferType head)
  let explicit := binders.findIdx? (·.isExplicit) |>.getD 0
  unless (← isDefEq result target) && (← isDefEq arguments[explicit]! value) do throwError target
  instantiateMVars (← mkLambdaFVars #[value] (mkAppN head arguments))

/-- A codec for `type` by way of the codec of `surface`. -/
def Codec.via (codec : Codec) (surface type : Expr) (into back : Name) : MetaM Codec :=
  return { codec with read := ← mkAppM ``Reader.convert #[codec.read, ← conversion into surface type]
                      write := ← mkAppM ``Writer.convert #[codec.write, ← conversion back type surface] }

/-- The machine integers, each with its width and whether it is signed. -/
def fixedWidths : List (Name × Nat × Bool) :=
  [(``UInt8, 8, false), (``UInt16, 16, false), (``UInt32, 32, false), (``UInt64, 64, false), (``USize, 64, false),
   (``Int8, 8, true), (``Int16, 16, true), (``Int32, 32, true), (``Int64, 64, true), (``ISize, 64, true)]

/-- The value of a number in a type, or `none` if it depends on another argument. -/
def literal? (number : Expr) : MetaM (Option Nat) := do
  if number.hasFVar then return none
  return (← withTransparency .all (whnf number)).rawNatLit? <|> (← evalNat number |>.run)

/-- The codec of a type that has no parts. -/
def scalar? (type : Expr) : MetaM (Option Codec) := do
  let name := type.getAppFn.constName
  if let some (width, signed) := fixedWidths.lookup name then
    return ← if signed then
      (← combine `int (integers (some (-2 ^ (width - 1))) (some (2 ^ (width - 1) - 1)))).via
        (mkConst ``Int) type (name ++ `ofInt) (name ++ `toInt)
    else
      (← combine `nat (integers (some 0) (some (2 ^ width - 1)))).via
        (mkConst ``Nat) type (name ++ `ofNat) (name ++ `toNat)
  let below (bound : Option Nat) := integers (some 0) (bound.map fun bound => Int.ofNat bound - 1)
  match name, type.getAppArgs with
  | ``PUnit, _ => combine `unit (kind "unit")
  | ``Bool, _ => combine `bool (kind "bool")
  | ``Nat, _ => combine `nat (below none)
  | ``Int, _ => combine `int (integers none none)
  | ``Float, _ => combine `float (kind "float")
  | ``String, _ => combine `text (kind "text")
  | ``ByteArray, _ => combine `bytes (kind "bytes")
  | ``Char, _ => combine `char (kind "text" [("min_len", 1), ("max_len", 1)])
  | ``Fin, #[bound] => combine `fin (below (← literal? bound)) #[] #[bound]
  | ``BitVec, #[width] => combine `bits (below ((← literal? width).map (2 ^ ·))) #[] #[width]
  | ``Float32, _ =>
    (← combine `float (kind "float" [("single", true)])).via (mkConst ``Float) type ``Float.toFloat32 ``Float32.toFloat
  | `Rat, _ =>
    return some { shape := kind "text" [("format", "fraction")], read := ← mkAppM ``Reader.fraction #[mkConst `mkRat]
                  write := ← mkAppM ``Writer.fraction #[mkConst `Rat.num, mkConst `Rat.den] }
  | _, _ => return none

/-- The last part of a name from the `Support.lean` that `twinfuzz model` writes. -/
def supportName? (name : Name) : MetaM (Option String) := do
  let env ← getEnv
  let .str `Model last := name | return none
  return if (env.getModuleIdxFor? name).any (env.header.moduleNames[·.toNat]! == `Support) then last else none

/-- The name that the user gave a parameter or a field. -/
def nameOf? (binder : Expr) : MetaM (Option String) := do
  let name ← binder.fvarId!.getUserName
  return if name.hasMacroScopes then none else name.toString (escape := false)

/-- Reads each of `values` that has a codec, decides each that is a proof, and gives `result`. -/
def readInto (values : Array (Expr × Option Codec)) (result : Expr) : MetaM Expr := do
  let refusal := mkApp (mkConst ``Reader.refuse) (← inferType result)
  values.foldrM (init := ← mkAppM ``Reader.give #[result]) fun (value, codec) rest => do
    let rest ← mkLambdaFVars #[value] rest
    if let some codec := codec then return ← mkAppM ``Reader.andThen #[codec.read, rest]
    let claim := (← inferType value).cleanupAnnotations
    let some decision ← synthInstance? (mkApp (mkConst ``Decidable) claim) | throwError "{claim} (it is not decidable)"
    let otherwise := Expr.lam `refuted (mkNot claim) refusal .default
    return mkApp5 (mkConst ``dite [1]) (← inferType refusal) claim decision rest otherwise

/-- How a constructor's fields travel. -/
structure Payload where
  shape : Option Json
  /-- The tokens before the fields, and before each field. -/
  opening : Option String := none
  labels : Array String := #[]

def payloadOf (name : String) (isRecord : Bool) (fields : Array (Expr × Codec)) : MetaM Payload := do
  let shapes := fields.map (·.2.shape)
  if !isRecord && fields.size ≤ 1 then return { shape := shapes[0]? }
  match (← fields.mapM (nameOf? ·.1)).mapM id with
  | some names =>
    return { shape := kind "record" [("name", name), ("fields", toJson (names.zip shapes))]
             opening := s!"r{fields.size} s{codePoints name}", labels := names.map ("s" ++ codePoints ·) }
  | none => return { shape := kind "tuple" [("items", toJson shapes)], opening := s!"l{fields.size}" }

/-- Goes on with a constructor's fields and the value that it makes of them. Inherited fields count as its own. -/
partial def withFields {α : Type} (make : Expr) (rest : Array Expr → Expr → DeriveM α) : DeriveM α := do
  let .forallE name domain .. ← inferType make | rest #[] make
  let env ← getEnv
  let parent? := isSubobjectField? env make.getAppFn.constName.getPrefix name
  if let some parent := parent? then
    let domain ← whnf domain
    let makeParent := mkAppN (mkConst (getStructureCtor env parent).name domain.getAppFn.constLevels!) domain.getAppArgs
    withFields makeParent fun inherited parent => withFields (mkApp make parent) fun own => rest (inherited ++ own)
  else
    withLocalDeclD name domain fun field => withFields (mkApp make field) fun later => rest (#[field] ++ later)

mutual

/-- The codec of any type. If there is none, it throws the name of the part that has none. -/
partial def codecOf (type : Expr) : DeriveM Codec := do
  let type := (← whnfCore type).cleanupAnnotations
  if (← get).isOverReals && type.isConstOf `Rat then
    return { shape := kind "float", read := ← mkAppM ``Reader.exactFloat #[mkConst `mkRat]
             write := ← mkAppM ``Writer.nearFloat #[mkConst `Rat.num, mkConst `Rat.den] }
  if let some codec ← scalar? type then return codec
  let listOf (item : Codec) (rest := []) := kind "list" (("item", item.shape) :: rest)
  let name := type.getAppFn.constName
  let counted (letter : String) (shape : Json) (item : Codec) : MetaM Codec :=
    return { ← combine `list shape #[item] with write := ← mkAppM ``Writer.counted #[toExpr letter, item.write] }
  match ← supportName? name, type.getAppArgs.toList with
  | "Text", [] => return ← combine `codePoints (kind "text")
  | "CodePoint", [] => return ← combine `codePoint (kind "text" [("min_len", 1), ("max_len", 1)])
  | "Bytes", [] => return ← combine `list (kind "bytes") #[← combine `int .null]
  | "Distinct", [item] => let item ← codecOf item; return ← counted "e" (kind "set" [("item", item.shape)]) item
  | "Dict", [key, value] =>
    let (key, value) := (← codecOf key, ← codecOf value)
    return ← counted "m" (kind "map" [("key", key.shape), ("value", value.shape)]) (← combine `pair .null #[key, value])
  | _, _ => pure ()
  let collection (letter : String) (shape : Json) (itemType : Expr) (item : Codec) : MetaM Codec := do
    (← counted letter shape item).via (← mkAppM ``List #[itemType]) type (name ++ `ofList) (name ++ `toList)
  match name, type.getAppArgs.toList with
  | ``List, [itemType] | ``Array, [itemType] =>
    let item ← codecOf itemType
    let shape := if ← isDefEq itemType (mkConst ``UInt8) then kind "bytes" else listOf item
    combine (if name == ``List then `list else `array) shape #[item]
  | ``Option, [item] => let item ← codecOf item; combine `option (kind "option" [("item", item.shape)]) #[item]
  | ``Vector, [item, size] =>
    let (item, length) := (← codecOf item, toJson (← literal? size))
    combine `vector (listOf item [("min_len", length), ("max_len", length)]) #[item] #[size]
  | ``Prod, _ =>
    let (shapes, items) ← tupleOf type
    return { shape := kind "tuple" [("items", toJson shapes)], read := ← mkAppM ``Reader.opened #[items.read]
             write := ← mkAppM ``Writer.opened #[toExpr s!"l{shapes.length}", items.write] }
  | `Std.HashSet, itemType :: _ | `Std.TreeSet, itemType :: _ =>
    let item ← codecOf itemType
    collection "e" (kind "set" [("item", item.shape)]) itemType item
  | `Std.HashMap, keyType :: valueType :: _ | `Std.TreeMap, keyType :: valueType :: _ =>
    let (key, value) := (← codecOf keyType, ← codecOf valueType)
    collection "m" (kind "map" [("key", key.shape), ("value", value.shape)]) (← mkAppM ``Prod #[keyType, valueType])
      (← combine `pair .null #[key, value])
  | _, _ =>
    if let some unfolded ← unfoldDefinition? type then return ← codecOf unfolded
    let some (.inductInfo info) := (← getEnv).find? name | throwError type
    let isPlain := info.numIndices == 0 && !info.ctors.isEmpty && !type.hasFVar && type.approxDepth < 32
    unless isPlain && (← isDefEq (← inferType type) (.sort 1)) && name != `Real do throwError type
    inductiveOf type info

/-- `α × β × γ` is one tuple of three. -/
partial def tupleOf (type : Expr) : DeriveM (List Json × Codec) := do
  let some (first, rest) := type.app2? ``Prod | let last ← codecOf type; return ([last.shape], last)
  let (first, shapes, rest) := (← codecOf first, ← tupleOf rest)
  return (first.shape :: shapes, ← combine `pair .null #[first, rest])

/-- The codec of a structure or of another inductive type, derived once for each. -/
partial def inductiveOf (type : Expr) (info : InductiveVal) : DeriveM Codec := do
  if let some (_, codec) := (← get).codecs.find? (·.1 == type) then return codec
  let name := (← get).stem ++ .mkSimple s!"type{(← get).codecs.size}"
  let (label, text) := (toString (← ppExpr type), mkConst ``String)
  -- Declared ahead, so that a recursive field can be given its type.
  let delayedReader ← mkArrow (mkConst ``Unit) (readerOf type)
  for (part, partType) in [(`read, delayedReader), (`write, mkApp (mkConst ``Writer) type)] do
    addDecl (.axiomDecl { name := name ++ part, levelParams := [], type := partType, isUnsafe := true })
  let read := mkApp (mkConst (name ++ `read)) (mkConst ``Unit.unit)
  let codec := { shape := kind "named" [("name", label)], read, write := mkConst (name ++ `write) }
  modify fun state => { state with codecs := state.codecs.push (type, codec) }
  let isRecord := isStructure (← getEnv) info.name
  let cases ← info.ctors.mapM fun constructor => caseOf type info constructor isRecord
  let shape := if isRecord then cases.head!.1 else kind "enum" [("name", label), ("variants", toJson (cases.map (·.1)))]
  modify fun state => { state with shapes := (label, shape) :: state.shapes }
  let read ← cases.foldrM (init := mkApp (mkConst ``Reader.refuse) type) fun (_, tag, read, _) others =>
    if isRecord then pure read else mkAppM ``Reader.variant #[toExpr tag, read, others]
  withLocalDeclD `tokens (← mkAppM ``List #[text]) fun tokens => do
    define (name ++ `read) (.lam `unit (mkConst ``Unit) (← mkLambdaFVars #[tokens] (mkApp read tokens)) .default)
  withLocalDeclD `value type fun value => do
    let casesOn := mkAppN (mkConst (mkCasesOnName info.name) (1 :: type.getAppFn.constLevels!)) type.getAppArgs
    let motive := Expr.lam `value type (← mkArrow text text) .default
    let arms := (cases.map (·.2.2.2)).toArray
    let write := if isRecord then arms[0]!.beta #[value] else mkAppN (mkApp2 casesOn motive value) arms
    define (name ++ `write) (← mkLambdaFVars #[value] write)
  return codec

/-- One constructor's description, tag, reader, and arm of the writer; a structure's is the whole writer. -/
partial def caseOf (type : Expr) (info : InductiveVal) (constructor : Name) (isRecord : Bool) :
    DeriveM (Json × String × Expr × Expr) := do
  let make := mkAppN (mkConst constructor type.getAppFn.constLevels!) type.getAppArgs
  withFields make fun binders made => do
    let values ← binders.mapM fun binder => do
      return (binder, ← if ← isProof binder then pure none else some <$> codecOf (← inferType binder))
    let fields := values.filterMap fun (binder, codec) => codec.map (binder, ·)
    let name := (if isRecord then info.name else constructor).getString!
    let payload ← payloadOf name (isRecord && info.name != ``Subtype) fields
    let tag := (if fields.isEmpty then "u" else "v") ++ codePoints name
    -- A type that can only be written is still a fine result.
    let read ← try readInto values made catch _ => pure (mkApp (mkConst ``Reader.refuse) type)
    let read ← if payload.opening.isSome then mkAppM ``Reader.opened #[read] else pure read
    let write ← withLocalDeclD `line (mkConst ``String) fun start => do
      let put (line : Expr) (token : Option String) :=
        token.elim line fun token => mkApp2 (mkConst ``Writer.token) (toExpr token) line
      let mut line := put (put start (if isRecord then none else tag)) payload.opening
      for (binder, codec) in fields, at_ in [:fields.size] do
        line := mkApp2 codec.write binder (put line payload.labels[at_]?)
      mkLambdaFVars (binders.push start) line
    let write ← if !isRecord then pure write else withLocalDeclD `value type fun value => do
      let parts ← binders.mapM fun binder => do mkProjection value (← binder.fvarId!.getUserName)
      mkLambdaFVars #[value] (write.beta parts)
    let variant := Json.mkObj [("name", name), ("payload", toJson payload.shape)]
    return (if isRecord then payload.shape.getD .null else variant, tag, read, write)

end

end Twinfuzz
