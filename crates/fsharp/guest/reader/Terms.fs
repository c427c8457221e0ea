/// Writes the compiler's expressions in the JSON that `crates/fsharp/src/typed/mod.rs` reads.
module Twinfuzz.Terms

open System
open System.Collections.Generic
open FSharp.Compiler.Symbols
open FSharp.Compiler.Symbols.FSharpExprPatterns
open FSharp.Compiler.Text
open Twinfuzz.Types

type Value = FSharpMemberOrFunctionOrValue

/// A name that tells a function from all others. F#'s own are as the source spells them, such as
/// `List.fold`, and .NET's have their namespace. A library's overloads share a name.
let keyOf (value: Value) =
    match value.DeclaringEntity with
    | Some owner when isFSharpCore owner -> $"{owner.DisplayName}.{value.LogicalName}"
    | Some owner when isLibrary owner -> $"{nameOf owner}.{value.LogicalName}"
    | Some owner when value.IsMember -> $"{nameOf owner}.{value.CompiledName} {value.XmlDocSig}"
    | Some owner -> $"{nameOf owner}.{value.CompiledName}"
    | None -> $"[]{value.LogicalName}"

/// What an expression refers to, if that is in a module or a type.
let (|Global|_|) (expr: FSharpExpr) =
    match expr with
    | Call(_, callee, _, _, _) -> Some callee
    | Value value when value.IsModuleValueOrMember -> Some value
    | _ -> None

/// A struct is read through its address.
let private content (expr: FSharpExpr) =
    match expr with
    | AddressOf inner -> inner
    | _ -> expr

let rec private (|Uncoerced|) (expr: FSharpExpr) =
    match expr with
    | Coerce(_, Uncoerced inner) -> inner
    | _ -> content expr

let private (|Invoked|_|) (name: string) (expr: FSharpExpr) =
    match expr with
    | Call(Some(Uncoerced(Value receiver)), callee, _, _, []) when callee.LogicalName = name -> Some receiver
    | _ -> None

/// `for item in items do body`, which the compiler has written out with an enumerator or an index.
let private (|ForEach|_|) (expr: FSharpExpr) =
    match expr with
    | Let((enumerator, Call(Some(Uncoerced items), start, _, _, []), _), TryFinally(loop, _, _, _)) when
        enumerator.IsCompilerGenerated && start.LogicalName = "GetEnumerator"
        ->
        match loop with
        | WhileLoop(Invoked "MoveNext" moved, Let((item, Invoked "get_Current" read, _), body), _) when
            moved = enumerator && read = enumerator
            ->
            Some(item, items, body)
        | _ -> None
    | FastIntegerForLoop(_, _, Lambda(index, Let((item, Call(_, get, _, _, [ items; Value at ]), _), body)), _, _, _) when
        index.IsCompilerGenerated && index.LogicalName = "idx" && at = index && keyOf get = "IntrinsicFunctions.GetArray"
        ->
        Some(item, items, body)
    | _ -> None

/// The compiler shows `IsSome` and `IsNone` as calls that give a function of `()`.
let private (|OptionTest|_|) (expr: FSharpExpr) =
    match expr with
    | Application(Call(Some subject, test, _, _, []), _, [ Const _ ]) when (keyOf test).StartsWith "Option.get_Is" ->
        Some((if test.LogicalName = "get_IsSome" then 1 else 0), subject)
    | _ -> None

/// The type of an exception that is made is given as its own, and not as `exn`.
let private typeOf (expr: FSharpExpr) =
    match expr with
    | NewRecord(t, _) -> t
    | _ -> expr.Type

let private isWellFormed (text: string) = String.Join("", [| for rune in text.EnumerateRunes() -> string rune |]) = text

let private constant (value: obj) (t: FSharpType) : obj =
    let real (number: float) = tagged "Float" (BitConverter.DoubleToUInt64Bits number)

    match value with
    | null when (plain t).HasTypeDefinition && nameOf (plain t).TypeDefinition = "Microsoft.FSharp.Core.Unit" -> "Make"
    | null -> tagged "Other" "`null`"
    | :? bool as flag -> tagged "Bool" flag
    | :? float as number -> real number
    | :? float32 as number -> real (float number)
    | :? string as text when isWellFormed text -> tagged "Text" text
    | :? char as unit when not (Char.IsSurrogate unit) -> tagged "Int" (string (int unit))
    | :? (byte[]) as items -> tagged "Numbers" (Array.map int items)
    | :? (uint16[]) as items -> tagged "Numbers" items
    | :? string
    | :? char -> tagged "Other" "half of a surrogate pair"
    | _ when value.GetType().IsPrimitive -> tagged "Int" (string value)
    | _ -> tagged "Other" $"a constant of the type `{value.GetType().Name}`"

let private caseIndex (t: FSharpType) (case: FSharpUnionCase) =
    (plain t).TypeDefinition.UnionCases |> Seq.findIndex (fun other -> other.Name = case.Name)

let private fieldIndex (fields: seq<FSharpField>) (field: FSharpField) =
    fields |> Seq.filter (fun other -> not other.IsStatic) |> Seq.findIndex (fun other -> other.Name = field.Name)

/// Writes the expressions of one dump.
type TermWriter(types: TypeTable) =
    let variables = Numbering<Value>()

    member val Files = Numbering<string>()

    member this.Range(range: range) =
        [| this.Files.Of range.FileName; range.StartLine; range.StartColumn; range.EndLine; range.EndColumn |]

    member _.Variable(value: Value) =
        json
            [ "id", variables.Of value
              "name", value.DisplayNameCore
              "ty", types.Of value.FullType
              "is_mutable", value.IsMutable
              "is_generated", value.IsCompilerGenerated ]

    /// An expression's kind, and its parts.
    member private this.Split(expr: FSharpExpr) : obj * FSharpExpr list =
        let other (what: string) = tagged "Other" what, expr.ImmediateSubExpressions
        let call (callee: Value) = tagged "Call" (json [ "key", keyOf callee; "shown", callee.DisplayName ])

        match expr with
        | ForEach(item, items, body) -> tagged "ForEach" (this.Variable item), [ items; body ]
        | OptionTest(case, subject) -> tagged "IsCase" case, [ subject ]
        | Const(value, t) -> constant value t, []
        | Global value when value.IsMutable -> other $"the mutable value `{value.DisplayName}`"
        | Call(receiver, callee, _, _, arguments) -> call callee, List.map content (Option.toList receiver) @ arguments
        | Global value -> call value, []
        | Value value -> tagged "Variable" (variables.Of value), []
        | ValueSet(target, _) when target.IsModuleValueOrMember -> other $"the mutable value `{target.DisplayName}`"
        | ValueSet(target, value) -> tagged "Set" (variables.Of target), [ value ]
        | Let((variable, value, _), body) -> tagged "Let" (this.Variable variable), [ value; body ]
        | LetRec(bindings, body) ->
            let values = [ for _, value, _ in bindings -> value ]
            tagged "LetRec" [| for variable, _, _ in bindings -> this.Variable variable |], values @ [ body ]
        | Lambda(parameter, body) -> tagged "Lambda" (this.Variable parameter), [ body ]
        | TypeLambda(parameters, body) -> tagged "Generic" (List.map types.Variable parameters), [ body ]
        | Application(callee, given, arguments) -> tagged "Apply" (List.map types.Of given), callee :: arguments
        | IfThenElse(condition, yes, no) -> "If", [ condition; yes; no ]
        | Sequential(first, second) -> "Sequence", [ first; second ]
        | WhileLoop(condition, body, _) -> "While", [ condition; body ]
        | FastIntegerForLoop(first, last, Lambda(counter, body), isUp, _, _) ->
            tagged "Count" [| this.Variable counter; isUp |], [ first; last; body ]
        | NewTuple(_, parts)
        | NewRecord(_, parts)
        | NewAnonRecord(_, parts)
        | NewArray(_, parts) -> "Make", parts
        | NewObject(_, _, arguments) -> "New", arguments
        | TupleGet(_, index, whole)
        | AnonRecordGet(whole, _, index) -> tagged "Part" index, [ content whole ]
        | FSharpFieldGet(Some whole, t, field) ->
            tagged "Part" (fieldIndex (plain t).TypeDefinition.FSharpFields field), [ content whole ]
        | NewUnionCase(t, case, fields) -> tagged "Case" (caseIndex t case), fields
        | UnionCaseTest(subject, t, case) -> tagged "IsCase" (caseIndex t case), [ content subject ]
        | UnionCaseGet(subject, t, case, field) ->
            tagged "CaseField" [| caseIndex t case; fieldIndex case.Fields field |], [ content subject ]
        | DecisionTree(tree, targets) ->
            tagged "Decide" [| for bound, _ in targets -> List.map this.Variable bound |], tree :: List.map snd targets
        | DecisionTreeSuccess(index, values) -> tagged "Target" index, values
        | TryWith(body, _, _, caught, handler, _, _) -> tagged "TryWith" (this.Variable caught), [ body; handler ]
        | Coerce(_, inner) -> "Coerce", [ inner ]
        | TypeTest(t, subject) -> tagged "IsType" (types.Of t), [ subject ]
        | TryFinally _ -> other "`finally` or `use`"
        | FSharpFieldSet(_, _, field, _) -> other $"the assignment to the field `{field.Name}`"
        | ILFieldGet(_, _, name) -> other $"the field `{name}`"
        | AddressOf _
        | AddressSet _ -> other "a reference to a variable"
        | ObjectExpr _ -> other "an object expression"
        | TraitCall(_, name, _, _, _, _) -> other $"the call of `{name}` through a constraint"
        | ILAsm(code, _, _) -> other $"the instruction `{code}`"
        | _ -> other "this kind of expression"

    /// The expression's nodes, each after its parts, so that the JSON does not nest deeply.
    member this.Nodes(root: FSharpExpr) =
        let nodes = List<obj>()

        let rec add (expr: FSharpExpr) =
            // The compiler translates its own tree on demand, and raises where it cannot.
            let kind, parts = try this.Split expr with _ -> tagged "Other" "this kind of expression", []
            let t = try types.Of(typeOf expr) with _ -> types.Unknown
            List.iter add parts
            nodes.Add [| kind; parts.Length; t; this.Range expr.Range |]

        add root
        nodes
