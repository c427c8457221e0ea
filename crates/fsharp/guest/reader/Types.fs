/// Writes the compiler's types in the JSON that `crates/fsharp/src/typed/types.rs` reads.
module Twinfuzz.Types

open System
open System.Collections.Generic
open FSharp.Compiler.Symbols

let json (entries: (string * obj) list) : obj = dict entries

/// A variant of a Rust enum, as serde reads it.
let tagged (name: string) (content: obj) = json [ (name, content) ]

/// Numbers things in the order in which they are first seen.
type Numbering<'T when 'T: equality>() =
    let numbers = Dictionary<'T, int>()

    member _.Of(thing: 'T) =
        numbers.TryAdd(thing, numbers.Count) |> ignore
        numbers[thing]

    member _.All = [| for entry in numbers |> Seq.sortBy _.Value -> entry.Key |]

let isFSharpCore (symbol: FSharpSymbol) = symbol.Assembly.SimpleName = "FSharp.Core"

/// Whether it is one of .NET's or F#'s own. The checked project has no file yet.
let isLibrary (symbol: FSharpSymbol) =
    let name = symbol.Assembly.SimpleName
    let isFramework = name.StartsWith "System." || name = "netstandard" || name = "mscorlib"
    symbol.Assembly.FileName.IsSome && (isFramework || isFSharpCore symbol)

/// Nothing of the user's can have the name of a library's type or module, as it begins with its
/// assembly.
let nameOf (entity: FSharpEntity) =
    let full = entity.TryFullName |> Option.defaultValue entity.LogicalName
    if isLibrary entity then full else $"[{entity.Assembly.SimpleName}]{full}"

let hasAttribute (name: string) (attributes: seq<FSharpAttribute>) =
    attributes |> Seq.exists (fun attribute -> attribute.AttributeType.CompiledName = name + "Attribute")

/// The type without abbreviations and units of measure.
let rec plain (t: FSharpType) =
    let isMeasured () =
        let parameters = t.TypeDefinition.GenericParameters
        isFSharpCore t.TypeDefinition && parameters.Count = 1 && parameters[0].IsMeasure

    if t.IsAbbreviation then plain t.AbbreviatedType
    elif t.HasTypeDefinition && isMeasured () then plain t.ErasedType
    else t

let rec private ancestors (entity: FSharpEntity) =
    match entity.BaseType |> Option.map plain with
    | Some parent when parent.HasTypeDefinition -> nameOf parent.TypeDefinition :: ancestors parent.TypeDefinition
    | _ -> []

/// The types of one dump, and the declarations of the named ones.
type TypeTable() =
    let variables = Numbering<FSharpGenericParameter>()
    let numbers = Dictionary<string, int>()
    let started = HashSet<string>()

    /// Each type comes after those that it is made of.
    member val Types = List<obj>()

    member val Declarations = SortedDictionary<string, obj>(StringComparer.Ordinal)

    member _.Variable(parameter: FSharpGenericParameter) = variables.Of parameter

    member private this.Intern(form: obj, arguments: seq<FSharpType>) =
        let entry = json [ "form", form; "arguments", [| for argument in arguments -> this.Of argument |] ]
        let text = Text.Json.JsonSerializer.Serialize entry

        if numbers.TryAdd(text, numbers.Count) then
            this.Types.Add entry

        numbers[text]

    member this.Unknown = this.Intern(tagged "Named" "?", [])

    member this.Of(written: FSharpType) : int =
        let t = plain written

        if t.IsGenericParameter then
            this.Intern(tagged "Variable" (variables.Of t.GenericParameter), [])
        elif t.IsFunctionType then
            this.Intern("Function", t.GenericArguments)
        elif t.IsTupleType then
            this.Intern("Tuple", t.GenericArguments)
        elif t.IsAnonRecordType then
            this.Intern(tagged "Anonymous" t.AnonRecordTypeDetails.SortedFieldNames, t.GenericArguments)
        elif not t.HasTypeDefinition then
            this.Unknown
        elif t.TypeDefinition.IsArrayType then
            this.Intern(tagged "Named" $"array{t.TypeDefinition.ArrayRank}", t.GenericArguments)
        else
            this.Declare t.TypeDefinition
            this.Intern(tagged "Named" (nameOf t.TypeDefinition), t.GenericArguments)

    member private this.Fields(fields: seq<FSharpField>) =
        [| for field in fields do
               if not field.IsStatic then
                   json [ "name", field.Name; "ty", this.Of field.FieldType; "is_mutable", field.IsMutable ] |]

    member private this.Content(entity: FSharpEntity) : obj =
        if entity.IsFSharpExceptionDeclaration && not (isLibrary entity) then
            tagged "Exception" (this.Fields entity.FSharpFields)
        elif entity.IsFSharpExceptionDeclaration || List.contains "System.Exception" (nameOf entity :: ancestors entity) then
            "ExceptionClass"
        elif entity.IsEnum then
            let constants = entity.FSharpFields |> Seq.filter _.LiteralValue.IsSome
            tagged "Enum" [| for field in constants -> [| field.Name; string field.LiteralValue.Value |] |]
        elif isLibrary entity then
            "Hidden"
        elif entity.IsFSharpRecord then
            tagged "Record" (this.Fields entity.FSharpFields)
        elif entity.IsFSharpUnion then
            tagged "Union" [| for case in entity.UnionCases -> [| box case.Name; this.Fields case.Fields |] |]
        else
            "Hidden"

    member private this.Declare(entity: FSharpEntity) =
        if started.Add(nameOf entity) then
            let special = [ "CustomEquality"; "ReferenceEquality"; "CustomComparison" ]

            this.Declarations[nameOf entity] <-
                json
                    [ "name", entity.CompiledName.Split('`')[0]
                      "parameters", [| for parameter in entity.GenericParameters -> variables.Of parameter |]
                      "is_structural", not (special |> List.exists (fun name -> hasAttribute name entity.Attributes))
                      "content", this.Content entity ]
