/// Active patterns that sort .NET types into the kinds of values that twinfuzz knows. `Inputs` and
/// `Results` both match on them.
module Twinfuzz.Kinds

open System
open System.Collections.Generic
open System.Globalization
open System.Numerics
open System.Reflection
open Microsoft.FSharp.Reflection

let anyVisibility = BindingFlags.Public ||| BindingFlags.NonPublic

/// The type's arguments, if it is made from one of `definitions`.
let private madeFrom (definitions: Type list) (t: Type) =
    if t.IsGenericType && List.contains (t.GetGenericTypeDefinition()) definitions then
        Some(t.GetGenericArguments())
    else
        None

let private single definitions t = madeFrom definitions t |> Option.map Array.head

let (|Optional|_|) t = single [ typedefof<option<_>>; typedefof<voption<_>>; typedefof<Nullable<_>> ] t
let (|Fallible|_|) t = madeFrom [ typedefof<Result<_, _>> ] t
let (|Deferred|_|) t = single [ typedefof<Async<_>>; typedefof<Threading.Tasks.Task<_>> ] t
let (|SetOf|_|) t = single [ typedefof<Set<_>>; typedefof<HashSet<_>>; typedefof<SortedSet<_>>; typedefof<ISet<_>> ] t

let (|MapOf|_|) t =
    madeFrom
        [ typedefof<Map<_, _>>
          typedefof<Dictionary<_, _>>
          typedefof<SortedDictionary<_, _>>
          typedefof<IDictionary<_, _>>
          typedefof<IReadOnlyDictionary<_, _>> ]
        t

let (|ListOf|_|) (t: Type) =
    if t.IsSZArray then
        Some(t.GetElementType())
    else
        single
            [ typedefof<list<_>>
              typedefof<seq<_>>
              typedefof<ResizeArray<_>>
              typedefof<IList<_>>
              typedefof<IReadOnlyList<_>>
              typedefof<IReadOnlyCollection<_>> ]
            t

let private signed bits = Some(-(1I <<< bits - 1), (1I <<< bits - 1) - 1I)
let private unsigned bits = Some(0I, (1I <<< bits) - 1I)

/// An integer type: its bounds, if it has any, and the function that parses its digits.
let (|Integer|_|) (t: Type) : ((BigInteger * BigInteger) option * (string -> obj)) option =
    match t.FullName with
    | "System.SByte" -> Some(signed 8, sbyte >> box)
    | "System.Int16" -> Some(signed 16, int16 >> box)
    | "System.Int32" -> Some(signed 32, int >> box)
    | "System.Int64" -> Some(signed 64, int64 >> box)
    | "System.IntPtr" -> Some(signed 64, int64 >> nativeint >> box)
    | "System.Int128" -> Some(signed 128, fun digits -> Int128.Parse digits)
    | "System.Byte" -> Some(unsigned 8, byte >> box)
    | "System.UInt16" -> Some(unsigned 16, uint16 >> box)
    | "System.UInt32" -> Some(unsigned 32, uint32 >> box)
    | "System.UInt64" -> Some(unsigned 64, uint64 >> box)
    | "System.UIntPtr" -> Some(unsigned 64, uint64 >> unativeint >> box)
    | "System.UInt128" -> Some(unsigned 128, fun digits -> UInt128.Parse digits)
    | "System.Numerics.BigInteger" -> Some(None, fun digits -> BigInteger.Parse digits)
    | _ -> None

/// A type that travels as text: the name of its format, and its ways from and to text.
let (|Formatted|_|) (t: Type) : (string * (string -> obj) * (obj -> string)) option =
    let invariant = CultureInfo.InvariantCulture
    let print (format: string) (value: obj) = (value :?> IFormattable).ToString(format, invariant)

    // Six decimals or none, unless a seventh is needed.
    let clock (before: string) (after: string) value =
        let fraction = print "fffffff" value
        let needed = if fraction[6] = '0' then 6 else 7
        let digits = if fraction = "0000000" then "" else "." + fraction.Substring(0, needed)
        print (before + "HH:mm:ss") value + digits + (if after = "" then "" else print after value)

    let date = "yyyy-MM-dd"

    match t.FullName with
    | "System.Decimal" -> Some("decimal", (fun text -> Decimal.Parse(text, invariant)), print null)
    | "System.Guid" -> Some("uuid", (fun text -> Guid.Parse text), print null)
    | "System.DateOnly" -> Some("date", (fun text -> DateOnly.Parse(text, invariant)), print date)
    | "System.TimeOnly" -> Some("time", (fun text -> TimeOnly.Parse(text, invariant)), clock "" "")
    | "System.DateTime" -> Some("datetime", (fun text -> DateTime.Parse(text, invariant)), clock (date + "T") "")
    | "System.DateTimeOffset" ->
        Some("datetime", (fun text -> DateTimeOffset.Parse(text, invariant)), clock (date + "T") "zzz")
    | _ -> None

let (|Is|_|) (name: string) (t: Type) = if t.FullName = name then Some() else None
let (|UnitType|_|) (t: Type) = if t = typeof<unit> || t = typeof<Void> then Some() else None
let (|TupleOf|_|) (t: Type) = if FSharpType.IsTuple t then Some(FSharpType.GetTupleElements t) else None

let (|RecordOf|_|) (t: Type) =
    if FSharpType.IsRecord(t, anyVisibility) then Some(FSharpType.GetRecordFields(t, anyVisibility)) else None

let (|UnionOf|_|) (t: Type) =
    if FSharpType.IsUnion(t, anyVisibility) then Some(FSharpType.GetUnionCases(t, anyVisibility)) else None

/// `type Id = Id of int` stands for its content.
let (|Wrapper|_|) (t: Type) =
    match t with
    | UnionOf [| case |] when case.GetFields().Length = 1 -> Some(case, case.GetFields()[0])
    | _ -> None

/// Whether the source names a union case's fields. The compiler calls the others `Item1` and so on.
let areNamed (fields: PropertyInfo[]) =
    fields |> Array.forall (fun field -> not (Text.RegularExpressions.Regex.IsMatch(field.Name, @"^Item\d*$")))

/// Whether the type is one of .NET's or F#'s own.
let isLibrary (t: Type) =
    [ "System"; "Microsoft" ] |> List.contains ((string t.Namespace).Split('.')[0])

/// A type's name without its count of type arguments.
let plainName (t: Type) = t.Name.Split('`')[0]

/// The type as F# writes it, for messages.
let rec display (t: Type) : string =
    let all separator (types: Type[]) = String.Join((separator: string), Array.map display types)

    match t with
    | _ when t.IsGenericParameter -> "'" + t.Name
    | _ when t.IsArray -> display (t.GetElementType()) + " array"
    | _ when FSharpType.IsFunction t ->
        let argument, result = FSharpType.GetFunctionElements t
        "(" + all " -> " [| argument; result |] + ")"
    | RecordOf fields when t.Name.StartsWith "<>" ->
        "{| " + String.Join("; ", [| for field in fields -> $"{field.Name}: {display field.PropertyType}" |]) + " |}"
    | TupleOf items -> "(" + all " * " items + ")"
    | _ when t.IsGenericType -> plainName(t).Replace("FSharp", "") + "<" + all ", " (t.GetGenericArguments()) + ">"
    | UnitType -> "unit"
    | Is "System.Double" -> "float"
    | Is "System.Single" -> "float32"
    | Is "System.Int32" -> "int"
    | Is "System.Boolean" -> "bool"
    | Is "System.Numerics.BigInteger" -> "bigint"
    | _ when t.IsPrimitive || t = typeof<string> || t = typeof<decimal> -> t.Name.ToLowerInvariant()
    | _ -> t.Name
