/// Describes the functions of a compiled F# file, or serves one of them over twinfuzz's line protocol.
module Twinfuzz.Driver

open System
open System.Globalization
open System.IO
open System.Reflection
open System.Text.Json
open System.Threading
open Microsoft.FSharp.Reflection
open Twinfuzz.Functions
open Twinfuzz.Inputs
open Twinfuzz.Kinds
open Twinfuzz.Tokens

let private stackBytes = 16 <<< 20

let private typeOf (parameter: Parameter) =
    if parameter.Parts.Length = 1 then parameter.Parts[0] else FSharpType.MakeTupleType parameter.Parts

let rec private isFallible t =
    match t with
    | Fallible _ -> true
    | Deferred content -> isFallible content
    | _ -> false

let private signature (definition: Definition) =
    let callee, catalogue = Function definition.Method, Catalogue()
    let written = callee.Parameters |> List.map (fun p -> $" ({p.Name}: {display (typeOf p)})")

    let described (p: Parameter) =
        json [ "name", p.Name; "shape", catalogue.Of(typeOf p).Shape; "mutable", isMutable 0 (typeOf p) ]

    json
        [ "text", $"let {definition.Name}{String.Concat written} : {display callee.Returns}"
          "parameters", List.map described callee.Parameters
          "fallible", isFallible callee.Returns
          "types", catalogue.Types ]

let private describe (all: Definition list) (wanted: string list) =
    let one name =
        match resolve all name with
        | Ok definition -> json [ ("Ok", signature definition) ]
        | Error message -> json [ ("Err", message) ]

    json [ "functions", publicFunctions all; "signatures", List.map one wanted ]

type private Awaiter =
    static member Wait<'T>(work: obj) : obj =
        match work with
        | :? Async<'T> as computation -> Async.RunSynchronously computation
        | task -> (task :?> Tasks.Task<'T>).GetAwaiter().GetResult()

let private opened (word: string) (t: Type) (value: obj) =
    let line = Writer word
    Results.write t line 0 value
    line

/// Turns a result of type `t` into its outcome's line.
let rec private finisher (t: Type) : obj -> Writer =
    match t with
    | Deferred content ->
        let wait = typeof<Awaiter>.GetMethod("Wait", everything ||| BindingFlags.Static).MakeGenericMethod content
        (fun work -> wait.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [| work |], null)) >> finisher content
    | Fallible [| content; error |] ->
        let tag, rest = FSharpValue.PreComputeUnionTagReader t, finisher content
        let value, cause = t.GetProperty "ResultValue", t.GetProperty "ErrorValue"

        fun result ->
            if tag result = 0 then rest (value.GetValue result) else opened "error" error (cause.GetValue result)
    | _ -> opened "returned" t

let private worded (word: string) (texts: string list) =
    let line = Writer word
    texts |> List.iter (fun text -> line.Text('s', text))
    line

let private raised (error: exn) =
    let t = error.GetType()
    let isOwn = FSharpType.IsExceptionRepresentation(t, everything) && not (isLibrary t)
    let line = worded "raised" [ t.Name; error.Message ]

    match (if isOwn then FSharpType.GetExceptionFields(t, everything) else [||]) with
    | [||] -> line.Put('n', "")
    | fields -> Results.writeRecord t.Name fields line 0 error

    line

let private answerer (callee: Function) : string -> string =
    let catalogue, finish = Catalogue(), finisher callee.Returns
    let types = callee.Parameters |> List.map typeOf |> Array.ofList
    let arguments = tupleOf (Array.map catalogue.Of types) box
    let changeable = [| for at, t in Array.indexed types do if isMutable 0 t then at |]
    let isSplit = [| for parameter in callee.Parameters -> parameter.Parts.Length > 1 |]

    let call (values: obj[]) =
        let partsOf split value = if split then FSharpValue.GetTupleFields value else [| value |]
        let parts = Array.map2 partsOf isSplit values

        let line =
            try
                finish (callee.Call(Array.concat parts))
            with error when not (error :? TooLarge || error :? Unsupported || error :? OutOfMemoryException) ->
                raised error

        for at in changeable do
            line.Put('i', at)
            Results.write types[at] line 0 values[at]

        line

    fun input ->
        match (try Some(arguments.Read(Reader input) :?> obj[]) with _ -> None) with
        | None -> "unbuildable"
        | Some values ->
            try
                string (call values)
            with
            | TooLarge -> string (worded "memory" [ "the result is too large, or nested too deeply" ])
            | :? OutOfMemoryException as error -> string (worded "memory" [ error.Message ])
            | Unsupported name -> string (worded "unsupported" [ name ])

let private serve (definition: Definition) =
    use input = new StreamReader(Console.OpenStandardInput())
    use output = new StreamWriter(Console.OpenStandardOutput(), AutoFlush = true)
    Console.SetIn TextReader.Null
    Console.SetOut TextWriter.Null
    let answer = answerer (Function definition.Method)

    // Top-level values are computed now: a failure there is no call's outcome.
    for t in definition.Method.Module.GetTypes() do
        if t.FullName.StartsWith "<StartupCode$" && not t.IsNested && not t.ContainsGenericParameters then
            Runtime.CompilerServices.RuntimeHelpers.RunClassConstructor t.TypeHandle

    Console.SetError TextWriter.Null
    output.Write "\nready\n"

    for line in Seq.initInfinite (fun _ -> input.ReadLine()) |> Seq.takeWhile (isNull >> not) do
        output.Write(answer line + "\n")

[<EntryPoint>]
let main arguments =
    CultureInfo.DefaultThreadCurrentCulture <- CultureInfo.InvariantCulture

    match List.ofArray arguments with
    | "describe" :: assembly :: file :: wanted ->
        printfn "%s" (JsonSerializer.Serialize(describe (definitions (Assembly.LoadFrom assembly) file) wanted))
        0
    | [ "serve"; assembly; file; wanted ] ->
        let definition = resolve (definitions (Assembly.LoadFrom assembly) file) wanted |> Result.defaultWith failwith
        Thread((fun () -> serve definition), stackBytes).Start()
        0
    | _ -> 2
