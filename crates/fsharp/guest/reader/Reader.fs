/// The reader's entry point. It has the compiler check a project, and prints the typed tree of one
/// file's definitions and of all that they use.
///
/// Its arguments are the compiler's folder, that file, and a file with the compiler's arguments.
module Twinfuzz.Reader

open System
open System.Collections.Generic
open System.IO
open System.Reflection
open System.Threading
open FSharp.Compiler.CodeAnalysis
open FSharp.Compiler.Diagnostics
open FSharp.Compiler.Symbols
open FSharp.Compiler.Symbols.FSharpExprPatterns
open FSharp.Compiler.Text
open Twinfuzz.Terms
open Twinfuzz.Types

let private stackBytes = 256 <<< 20

/// The code has no tree. The reason is printed in its place.
exception private Refused of string

type private Definition = { Value: Value; Parameters: Value list; Body: FSharpExpr }

/// All code of the declarations. That of a `do` has no definition.
let rec private codeOf declarations =
    [ for declaration in declarations do
          match declaration with
          | FSharpImplementationFileDeclaration.Entity(_, inner) -> yield! codeOf inner
          | FSharpImplementationFileDeclaration.InitAction action -> None, action
          | FSharpImplementationFileDeclaration.MemberOrFunctionOrValue(value, groups, body) ->
              Some { Value = value; Parameters = List.concat groups; Body = body }, body ]

let rec private visit (visitor: FSharpExpr -> FSharpExpr list -> unit) (expr: FSharpExpr) =
    let parts = try expr.ImmediateSubExpressions with _ -> []
    visitor expr parts
    List.iter (visit visitor) parts

/// Whether a call of it runs this very body.
let private isDirect (value: Value) =
    not (value.IsConstructor || value.IsDispatchSlot || value.IsOverrideOrExplicitInterfaceImplementation)
    && not (value.IsCompilerGenerated && value.IsMember)
    && not (hasAttribute "DllImport" value.Attributes)

/// The values that some code uses in another way than to read its items or its length.
let private handedOn (code: FSharpExpr list) =
    let readers = [ "IntrinsicFunctions.GetArray"; "Array.get"; "Array.length"; "System.Array.get_Length" ]
    let keys = HashSet<string>()

    let note (expr: FSharpExpr) (parts: FSharpExpr list) =
        match expr with
        | Global callee when List.contains (keyOf callee) readers -> ()
        | Let((looped, _, _), FastIntegerForLoop _) when looped.IsCompilerGenerated && looped.LogicalName = "arr" -> ()
        | _ -> keys.UnionWith(parts |> List.choose (|Global|_|) |> List.map keyOf)

    for root in code do
        note root [ root ]
        visit note root

    keys

/// Whether `#if` decides on a `#load` or `#r`. The compiler's service, which finds the files of a
/// script, has other symbols defined than the compiler.
let private loadsConditionally (file: string) =
    let mutable depth, found = 0, false

    for line in File.ReadLines file |> Seq.map _.TrimStart() do
        if line.StartsWith "#if" then depth <- depth + 1
        elif line.StartsWith "#endif" then depth <- depth - 1
        elif depth > 0 && (line.StartsWith "#load" || line.StartsWith "#r") then found <- true

    found

/// The compiler's arguments, with the files and references that a script asks for.
let private withClosure (checker: FSharpChecker) (file: string) (arguments: string[]) =
    if Path.GetExtension file <> ".fsx" || Array.contains "--noframework" arguments then
        arguments
    else
        let text = SourceText.ofString (File.ReadAllText file)
        let search = checker.GetProjectOptionsFromScript(file, text, assumeDotNetFramework = false, useFsiAuxLib = false)
        let script, _ = Async.RunSynchronously search

        if Array.exists loadsConditionally script.SourceFiles then
            raise (Refused "a `#load` or `#r` is inside an `#if`")

        [| yield! Array.except [ file ] arguments
           "--noframework"
           yield! script.OtherOptions |> Array.filter _.StartsWith("-r:")
           yield! script.SourceFiles |]

let private check (file: string) (arguments: string[]) =
    let checker = FSharpChecker.Create(keepAssemblyContents = true)
    let project = Path.GetFullPath "Twinfuzz.fsproj"
    let isSource (argument: string) = not (argument.StartsWith '-') && argument.Contains ".fs"
    let sources, flags = withClosure checker file arguments |> Array.partition isSource
    let options = checker.GetProjectOptionsFromCommandLineArgs(project, flags)
    let options = { options with SourceFiles = Array.map Path.GetFullPath sources }
    let results = checker.ParseAndCheckProject options |> Async.RunSynchronously

    match results.Diagnostics |> Array.tryFind (fun it -> it.Severity = FSharpDiagnosticSeverity.Error) with
    | Some error -> raise (Refused ("the compiler's service says: " + error.Message))
    | None -> results.AssemblyContents.ImplementationFiles

let private dump (file: string) (arguments: string[]) =
    let files = [ for it in check file arguments -> it.FileName, codeOf it.Declarations ]
    let code = List.collect snd files

    let byKey =
        List.choose fst code
        |> List.filter (fun definition -> isDirect definition.Value)
        |> List.groupBy (fun definition -> keyOf definition.Value)
        |> dict

    let types = TypeTable()
    let writer = TermWriter types
    let handedOn = lazy (handedOn (List.map snd code))
    let written = SortedDictionary<string, obj>(StringComparer.Ordinal)

    let rec write (value: Value) =
        let key = keyOf value

        match byKey.TryGetValue key with
        | true, [ { Value = value } as definition ] when not (written.ContainsKey key) ->
            let owner = value.DeclaringEntity |> Option.bind _.TryFullName |> Option.defaultValue ""

            written[key] <-
                json
                    [ "name", value.DisplayNameCore
                      "method", $"{owner}.{value.CompiledName}"
                      "range", writer.Range value.DeclarationLocation
                      "is_inline", value.InlineAnnotation = FSharpInlineAnnotation.AlwaysInline
                      "is_handed_on", definition.Parameters.IsEmpty && handedOn.Value.Contains key
                      "parameters", List.map writer.Variable definition.Parameters
                      "nodes", writer.Nodes definition.Body ]

            definition.Body |> visit (fun expr _ -> try Option.iter write ((|Global|_|) expr) with _ -> ())
        | _ -> ()

    // The project may name the file through a link, so all files of its name are taken.
    for name, code in files do
        if Path.GetFileName name = Path.GetFileName file then
            code |> List.choose fst |> List.iter (fun definition -> write definition.Value)

    json
        [ "definitions", written
          "declarations", types.Declarations
          "types", types.Types
          "files", writer.Files.All ]

let private print (file: string) (argumentsFile: string) =
    try
        let tree = dump file (File.ReadAllLines argumentsFile)
        use output = Console.OpenStandardOutput()
        Text.Json.JsonSerializer.Serialize(output, tree)
    with Refused reason ->
        printfn "%s" reason

[<EntryPoint>]
let main arguments =
    // The service is loaded from its own folder, from where it finds the framework.
    AppDomain.CurrentDomain.add_AssemblyResolve (fun _ wanted ->
        let path = Path.Combine(arguments[0], AssemblyName(wanted.Name).Name + ".dll")
        if File.Exists path then Assembly.LoadFrom path else null)

    Thread((fun () -> print arguments[1] arguments[2]), stackBytes).Start()
    0
