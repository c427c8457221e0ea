/// Describes parameter types, in the JSON that `crates/value/src/description.rs` reads, and builds
/// their values from an input's tokens.
module Twinfuzz.Inputs

open System
open System.Collections.Generic
open System.Reflection
open Microsoft.FSharp.Reflection
open Twinfuzz.Kinds
open Twinfuzz.Tokens

/// A type's description, and the function that reads a value of it.
type Codec = { Shape: obj; Read: Reader -> obj }

let json (entries: (string * obj) list) : obj = dict entries
let private kind (name: string) rest = json (("kind", name) :: rest)
let private codec name rest (read: Reader -> obj) = { Shape = kind name rest; Read = read }

let private readAll (parts: Codec[]) (tokens: Reader) =
    tokens.Skip()
    parts |> Array.map (fun part -> part.Read tokens)

let tupleOf (parts: Codec[]) (make: obj[] -> obj) =
    codec "tuple" [ ("items", parts |> Array.map (fun part -> part.Shape) |> box) ] (readAll parts >> make)

let private recordOf (name: string) (fields: (string * Codec)[]) (make: obj[] -> obj) =
    let shapes = fields |> Array.map (fun (name, field) -> [| box name; field.Shape |])
    codec "record" [ "name", name; "fields", shapes ] (readAll (Array.map snd fields) >> make)

let private arrayOf (item: Type) (values: obj[]) =
    let array = Array.CreateInstance(item, values.Length)
    values |> Array.iteri (fun at value -> array.SetValue(value, at))
    array

/// Makes a collection of type `t` from `item`s; `standard` stands in for an interface.
let private collector (t: Type) (standard: Type) (item: Type) : obj[] -> obj =
    let concrete = if t.IsInterface then standard.MakeGenericType(t.GetGenericArguments()) else t
    let create = concrete.GetConstructor [| typedefof<seq<_>>.MakeGenericType item |]
    fun values -> create.Invoke [| arrayOf item values |]

let private caseMaker (case: UnionCaseInfo) = FSharpValue.PreComputeUnionConstructor(case, anyVisibility)

/// Makes the codec of any type. Records and unions are registered by name before their parts are,
/// so that they may be recursive.
type CodecRegistry() =
    let known = Dictionary<Type, Codec>()

    /// What `named` shapes refer to.
    member val Types = Dictionary<string, obj>()

    member private this.Named(t: Type, build: unit -> Codec) =
        if not (known.ContainsKey t) then
            let built = lazy (build ())
            let name = if this.Types.TryAdd(display t, null) then display t else t.FullName
            known[t] <- codec "named" [ ("name", name) ] (fun tokens -> built.Value.Read tokens)
            this.Types[name] <- built.Value.Shape

        known[t]

    member private this.Fields(fields: PropertyInfo[]) =
        fields |> Array.map (fun field -> field.Name, this.Of field.PropertyType)

    member private this.Case(case: UnionCaseInfo) : obj * (Reader -> obj) =
        let make = caseMaker case

        match this.Fields(case.GetFields()) with
        | [||] -> null, (fun _ -> make [||])
        | [| _, only |] -> only.Shape, (fun tokens -> make [| only.Read tokens |])
        | fields ->
            let payload =
                if areNamed (case.GetFields()) then
                    recordOf case.Name fields make
                else
                    tupleOf (Array.map snd fields) make

            payload.Shape, payload.Read

    member private this.Option(t: Type, content: Codec) =
        let none, some =
            match t with
            | UnionOf [| none; some |] -> caseMaker none [||], caseMaker some
            | _ -> null, Array.head

        codec "option" [ ("item", content.Shape) ] (fun tokens ->
            let letter = tokens.Letter

            if letter = 'n' || letter = 'o' then
                tokens.Skip()

            if letter = 'n' then none else some [| content.Read tokens |])

    member private this.List(t: Type, itemType: Type) =
        let item = this.Of itemType

        let make: obj[] -> obj =
            match t with
            | UnionOf [| empty; cons |] ->
                let empty, cons = caseMaker empty [||], caseMaker cons
                fun values -> Array.foldBack (fun head tail -> cons [| head; tail |]) values empty
            | _ when t.IsArray -> fun values -> arrayOf itemType values
            | _ -> collector t typedefof<ResizeArray<_>> itemType

        let read (tokens: Reader) = make (tokens.Items item.Read)
        if t = typeof<byte[]> then codec "bytes" [] read else codec "list" [ ("item", item.Shape) ] read

    member private this.Map(t: Type, types: Type[]) =
        let key, value = this.Of types[0], this.Of types[1]
        let entries (tokens: Reader) = tokens.Items(fun _ -> [| key.Read tokens; value.Read tokens |])

        codec "map" [ "key", key.Shape; "value", value.Shape ] (fun tokens ->
            if t.GetGenericTypeDefinition() = typedefof<Map<_, _>> then
                let pair = FSharpType.MakeTupleType types
                collector t t pair [| for entry in entries tokens -> FSharpValue.MakeTuple(entry, pair) |]
            else
                let concrete = if t.IsInterface then typedefof<Dictionary<_, _>>.MakeGenericType types else t
                let map = Activator.CreateInstance concrete :?> Collections.IDictionary
                entries tokens |> Array.iter (fun entry -> map[entry[0]] <- entry[1])
                map)

    member this.Of(t: Type) : Codec =
        let real (tokens: Reader) = BitConverter.UInt64BitsToDouble(uint64 (tokens.Content()))
        let unsupported () = codec "unsupported" [ ("name", display t) ] (fun _ -> raise Unbuildable)

        match t with
        | _ when t.ContainsGenericParameters -> unsupported ()
        | UnitType -> codec "unit" [] (fun tokens -> box (tokens.Skip()))
        | Is "System.Boolean" -> codec "bool" [] (fun tokens -> fst (tokens.Letter = 't', tokens.Skip()))
        | Is "System.Double" -> codec "float" [] (real >> box)
        | Is "System.Single" -> codec "float" [ ("single", true) ] (real >> float32 >> box)
        | Is "System.String" -> codec "text" [] (fun tokens -> tokens.Text())
        | Is "System.Char" ->
            codec "text" [ "min_len", 1; "max_len", 1 ] (fun tokens -> Char.Parse(tokens.Text()))
        | Integer(bounds, parse) ->
            let ends = bounds |> Option.map (fun (min, max) -> [ "min", box (string min); "max", box (string max) ])
            codec "int" (defaultArg ends []) (fun tokens -> parse (tokens.Content()))
        | Formatted(format, parse, print) ->
            codec "text" [ ("format", format) ] (fun tokens ->
                let text = tokens.Text()
                let value = parse text
                // Parsing rounds away digits and converts time zones without a word.
                if (print value).TrimStart '-' = text.TrimStart '-' then value else raise Unbuildable)
        | Optional content -> this.Option(t, this.Of content)
        | ListOf item -> this.List(t, item)
        | MapOf types -> this.Map(t, types)
        | SetOf itemType ->
            let item, make = this.Of itemType, collector t typedefof<HashSet<_>> itemType
            codec "set" [ ("item", item.Shape) ] (fun tokens -> make (tokens.Items item.Read))
        | TupleOf items -> tupleOf (Array.map this.Of items) (FSharpValue.PreComputeTupleConstructor t)
        | RecordOf fields ->
            let make = FSharpValue.PreComputeRecordConstructor(t, anyVisibility)
            this.Named(t, fun () -> recordOf (plainName t) (this.Fields fields) make)
        | Wrapper(case, _) ->
            this.Named(t, fun () ->
                let shape, read = this.Case case
                { Shape = shape; Read = read })
        | UnionOf cases ->
            this.Named(t, fun () ->
                let cases = cases |> Array.map (fun case -> case.Name, this.Case case)
                let variants = [| for name, (payload, _) in cases -> json [ "name", name; "payload", payload ] |]
                let byName = dict cases
                let read (tokens: Reader) = snd byName[tokens.Text()] tokens
                codec "enum" [ "name", plainName t; "variants", variants ] read)
        | _ when t.IsEnum ->
            let number name = Enum.Format(t, Enum.Parse(t, (name: string)), "d")
            let variants = [| for name in Enum.GetNames t -> json [ "name", name; "int", number name ] |]
            codec "enum" [ "name", t.Name; "variants", variants ] (fun tokens -> Enum.Parse(t, tokens.Text()))
        | _ ->
            match t.GetConstructors() with
            | [| create |] when not (isLibrary t || t.IsAbstract) ->
                let fields () = [| for field in create.GetParameters() -> field.Name, this.Of field.ParameterType |]
                this.Named(t, fun () -> recordOf (plainName t) (fields ()) create.Invoke)
            | _ -> unsupported ()

/// Whether a call can change a value of this type where its caller sees it.
let rec isMutable (depth: int) (t: Type) =
    let maxDepth = 8 // A recursive type would lead on for ever.
    let inner = isMutable (depth + 1)

    match t with
    | _ when depth > maxDepth || t.ContainsGenericParameters -> false
    | RecordOf fields -> fields |> Array.exists (fun field -> field.CanWrite || inner field.PropertyType)
    | ListOf _
    | SetOf _
    | MapOf _ when not (Text.RegularExpressions.Regex.IsMatch(t.Name, "^(FSharp|IReadOnly|IEnumerable)")) -> true
    | _ -> t.GetGenericArguments() |> Array.exists inner
