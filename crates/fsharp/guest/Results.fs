/// Writes results, and arguments after a call, as tokens. A writer is made once for each type, by
/// reflection.
module Twinfuzz.Results

open System
open System.Collections
open System.Collections.Generic
open System.Reflection
open System.Text
open Microsoft.FSharp.Reflection
open Twinfuzz.Kinds
open Twinfuzz.Tokens

type private Write = Writer -> int -> obj -> unit

let private maxDepth = 256
let private writers = Dictionary<Type, Write>()

/// The elements of a sequence. It raises `TooLarge` for one that may be endless.
let private drain (items: obj) =
    let most = 2 <<< 20
    let drained = Seq.cast<obj> (items :?> IEnumerable) |> Seq.truncate most |> Array.ofSeq
    if drained.Length = most then raise TooLarge else drained

let private writeText (line: Writer) (text: string) =
    if String.Join("", [| for rune in text.EnumerateRunes() -> rune.ToString() |]) = text then
        line.Text('s', text)
    else
        // Half of a surrogate pair is no Unicode text, so it must equal none.
        line.Text('v', "IllFormedUtf16")
        line.Put('l', text.Length)
        text |> Seq.iter (fun unit -> line.Put('i', int unit))

/// Writes `value`, whose declared type is `t`.
let rec write (t: Type) (line: Writer) (depth: int) (value: obj) : unit =
    if depth > maxDepth then
        raise TooLarge

    // A union may represent a case as null, so its declared type is what tells.
    let actual = if isNull value || t.IsSealed || t.IsValueType then t else value.GetType()

    match writers.TryGetValue actual with
    | true, known -> known line (depth + 1) value
    | _ ->
        writers[actual] <- writerOf actual
        write t line depth value

and private writeAll (types: Type[]) (line: Writer) depth (values: obj[]) =
    line.Put('l', values.Length)
    Array.iter2 (fun t value -> write t line depth value) types values

and writeRecord (name: string) (fields: PropertyInfo[]) (line: Writer) depth (value: obj) =
    line.Put('r', fields.Length)
    line.Text('s', name)

    for field in fields do
        line.Text('s', field.Name)
        write field.PropertyType line depth (field.GetValue value)

and private writeItems letter (item: Type) : Write =
    fun line depth value ->
        let items = drain value
        line.Put(letter, items.Length)
        items |> Array.iter (write item line depth)

and private writeCase (case: UnionCaseInfo) : Write =
    let fields = case.GetFields()
    let isRecord = areNamed fields

    fun line depth value ->
        line.Text((if fields.Length = 0 then 'u' else 'v'), case.Name)

        match fields with
        | [||] -> ()
        | [| only |] -> write only.PropertyType line depth (only.GetValue value)
        | _ when isRecord -> writeRecord case.Name fields line depth value
        | _ -> writeAll [| for f in fields -> f.PropertyType |] line depth [| for f in fields -> f.GetValue value |]

and private writerOf (t: Type) : Write =
    let scalar (letter: char) (print: obj -> string) : Write = fun line _ value -> line.Put(letter, print value)
    let real (number: float) = string (BitConverter.DoubleToUInt64Bits number)

    let orNull (rest: Write) : Write =
        fun line depth value -> if isNull value then line.Put('n', "") else rest line depth value

    let implemented pattern = Seq.append [ t ] (t.GetInterfaces()) |> Seq.tryPick pattern

    match t with
    | UnitType -> scalar 'n' (fun _ -> "")
    | Is "System.Boolean" -> fun line _ value -> line.Put((if unbox value then 't' else 'f'), "")
    | Is "System.Double" -> scalar 'x' (unbox >> real)
    | Is "System.Single" -> scalar 'x' (unbox<float32> >> float >> real)
    | Is "System.String"
    | Is "System.Char"
    | Is "System.Text.StringBuilder" -> orNull (fun line _ value -> writeText line (value.ToString()))
    | Is "System.Byte[]" -> orNull (scalar 'b' (fun value -> String.Join<byte>(',', value :?> byte[])))
    | Integer _ -> scalar 'i' (fun value -> value.ToString())
    | Formatted("decimal", _, print) -> scalar 'd' print
    | Formatted(_, _, print) -> fun line _ value -> line.Text('s', print value)
    | Optional content when not (FSharpType.IsUnion t) -> orNull (write content)
    | Optional content ->
        let tag, field = FSharpValue.PreComputeUnionTagReader t, t.GetProperty "Value"

        fun line depth value ->
            line.Put((if tag value = 0 then 'n' else 'o'), "")

            if tag value <> 0 then
                write content line depth (field.GetValue value)
    | ListOf item -> orNull (writeItems 'l' item)
    | TupleOf items ->
        let parts = FSharpValue.PreComputeTupleReader t
        orNull (fun line depth value -> writeAll items line depth (parts value))
    | RecordOf fields -> orNull (writeRecord (plainName t) fields)
    | Wrapper(_, field) -> orNull (fun line depth value -> write field.PropertyType line depth (field.GetValue value))
    | UnionOf cases ->
        let tag = FSharpValue.PreComputeUnionTagReader(cases[0].DeclaringType, anyVisibility)
        let cases = Array.map writeCase cases
        fun line depth value -> cases[tag value] line depth value
    | _ when t.IsEnum ->
        fun line _ value ->
            match Enum.GetName(t, value) with
            | null -> line.Put('i', Enum.Format(t, value, "d"))
            | name -> line.Text('u', name)
    | _ ->
        match implemented (|MapOf|_|), implemented (|SetOf|_|), implemented (|ListOf|_|) with
        | Some types, _, _ ->
            let entry = typedefof<KeyValuePair<_, _>>.MakeGenericType types
            let key, content = entry.GetProperty "Key", entry.GetProperty "Value"

            orNull (fun line depth value ->
                let entries = drain value
                line.Put('m', entries.Length)

                for entry in entries do
                    write types[0] line depth (key.GetValue entry)
                    write types[1] line depth (content.GetValue entry))
        | _, Some item, _ -> orNull (writeItems 'e' item)
        | _, _, Some item -> orNull (writeItems 'l' item)
        | _ ->
            let properties =
                t.GetProperties(BindingFlags.Public ||| BindingFlags.Instance)
                |> Array.filter (fun property -> property.CanRead && property.GetIndexParameters().Length = 0)

            if properties.Length = 0 || isLibrary t then
                orNull (fun _ _ _ -> raise (Unsupported(display t)))
            else
                orNull (writeRecord (plainName t) properties)
