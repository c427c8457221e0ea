/// The driver's entry point. `describe` prints the signatures of a compiled F# file's functions,
/// once for each build. `serve` runs one function, and answers each input of twinfuzz's line
/// protocol with its outcome.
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

/// The stack of the thread that runs the user's code.
let private stackBytes = 16 <<< 20

let private typeOf (parameter: Parameter) =
    if parameter.Parts.Length = 1 then parameter.Parts[0] else FSharpType.MakeTupleType parameter.Parts

let rec private isFallible t =
    match t with
    | Fallible _ -> true
    | Deferred content -> isFallible content
    | _ -> false

/// The signature, in the JSON that `crates/value/src/description.rs` reads.
let private signature (definition: Definition) =
    let callee, codecs = Function definition.Method, CodecRegistry()
    let written = callee.Parameters |> List.map (fun p -> $" ({p.Name}: {display (typeOf p)})")

    let described (p: Parameter) =
        json [ "name", p.Name; "shape", codecs.Of(typeOf p).Shape; "mutable", isMutable 0 (typeOf p) ]

    json
        [ "text", $"let {definition.Name}{String.Concat written} : {display callee.Returns}"
          "parameters", List.map described callee.Parameters
          "fallible", isFallible callee.Returns
          "types", codecs.Types ]

/// Which method runs, and how the signature's parameters are made of its own.
let private layout (definition: Definition) =
    let method = definition.Method
    let described (p: Parameter) = json [ "name", p.Name; "parts", p.Parts.Length ]

    json
        [ "method", $"{method.DeclaringType.FullName.Replace('+', '.')}.{method.Name}"
          "arity", box (method.GetParameters().Length + (if method.IsStatic then 0 else 1))
          "parameters", List.map described (Function method).Parameters ]

let private describe (all: Definition list) (wanted: string list) =
    let one name =
        match resolve all name with
        | Ok definition -> json [ ("Ok", signature definition) ]
        | Error message -> json [ ("Err", message) ]

    let layouts = dict [ for name in wanted do for found in Result.toList (resolve all name) -> name, layout found ]
    json [ "functions", publicFunctions all; "signatures", List.map one wanted; "layouts", layouts ]

/// Waits for an `Async` or a `Task`. It is a generic method, so that reflection can give it its
/// type.
type private Awaiter =
    static member Wait<'T>(work: obj) : obj =
        match work with
        | :? Async<'T> as computation -> Async.RunSynchronously computation
        | task -> (task :?> Tasks.Task<'T>).GetAwaiter().GetResult()

let private lineOfValue (word: string) (t: Type) (value: obj) =
    let line = Writer word
    Results.write t line 0 value
    line

/// Turns a result of type `t` into its outcome's line.
let rec private outcomeWriter (t: Type) : obj -> Writer =
    match t with
    | Deferred content ->
        let wait = typeof<Awaiter>.GetMethod("Wait", anyVisibility ||| BindingFlags.Static).MakeGenericMethod content
        (fun work -> wait.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [| work |], null)) >> outcomeWriter content
    | Fallible [| content; error |] ->
        let tag, rest = FSharpValue.PreComputeUnionTagReader t, outcomeWriter content
        let value, cause = t.GetProperty "ResultValue", t.GetProperty "ErrorValue"

        fun result ->
            if tag result = 0 then rest (value.GetValue result) else lineOfValue "error" error (cause.GetValue result)
    | _ -> lineOfValue "returned" t

let private lineOfTexts (word: string) (texts: string list) =
    let line = Writer word
    texts |> List.iter (fun text -> line.Text('s', text))
    line

/// The line for an exception. One that the user declared comes with its fields.
let private raised (error: exn) =
    let t = error.GetType()
    let isOwn = FSharpType.IsExceptionRepresentation(t, anyVisibility) && not (isLibrary t)
    let line = lineOfTexts "raised" [ t.Name; error.Message ]

    match (if isOwn then FSharpType.GetExceptionFields(t, anyVisibility) else [||]) with
    | [||] -> line.Put('n', "")
    | fields -> Results.writeRecord t.Name fields line 0 error

    line

/// Gives the function from an input's line to its outcome's line.
let private lineHandler (callee: Function) : string -> string =
    let codecs, finish = CodecRegistry(), outcomeWriter callee.Returns
    let types = callee.Parameters |> List.map typeOf |> Array.ofList
    let arguments = tupleOf (Array.map codecs.Of types) box
    let mutableIndices = [| for at, t in Array.indexed types do if isMutable 0 t then at |]
    let isSplit = [| for parameter in callee.Parameters -> parameter.Parts.Length > 1 |]

    let call (values: obj[]) =
        let partsOf split value = if split then FSharpValue.GetTupleFields value else [| value |]
        let parts = Array.map2 partsOf isSplit values

        let line =
            try
                finish (callee.Call(Array.concat parts))
            with error when not (error :? TooLarge || error :? Unsupported || error :? OutOfMemoryException) ->
                raised error

        for at in mutableIndices do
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
            | TooLarge -> string (lineOfTexts "memory" [ "the result is too large, or nested too deeply" ])
            | :? OutOfMemoryException as error -> string (lineOfTexts "memory" [ error.Message ])
            | Unsupported name -> string (lineOfTexts "unsupported" [ name ])

let private serve (definition: Definition) =
    use input = new StreamReader(Console.OpenStandardInput())
    use output = new StreamWriter(Console.OpenStandardOutput(), AutoFlush = true)
    Console.SetIn TextReader.Null
    Console.SetOut TextWriter.Null
    let answer = lineHandler (Function definition.Method)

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
