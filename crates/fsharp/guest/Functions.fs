/// Finds functions in a compiled assembly, and calls them.
module Twinfuzz.Functions

open System
open System.IO
open System.Reflection
open System.Runtime.CompilerServices
open System.Text.RegularExpressions
open Microsoft.FSharp.Reflection
open Twinfuzz.Kinds

/// A module's function or a type's member, with its path as the source spells it.
type Definition =
    { Path: string list
      Method: MethodInfo }

    member this.Name = List.last this.Path
    member this.FullName = String.Join('.', this.Path)

/// A type's name in the source. The compiler adds `Module` to a module that is named like a type.
let private sourceName (t: Type) =
    // Only a suffix that the source asks for has an attribute.
    let hasNamesake () =
        t.Assembly.GetTypes() |> Array.exists (fun other -> other.FullName.Split('`')[0] + "Module" = t.FullName)

    let isSuffixed () = t.IsDefined typeof<CompilationRepresentationAttribute> || hasNamesake ()

    if FSharpType.IsModule t && t.Name.EndsWith "Module" && isSuffixed () then
        Regex.Replace(t.Name, "Module$", "")
    else
        plainName t

let rec private pathOf (t: Type) =
    match t.DeclaringType, t.Namespace with
    | null, null -> [ sourceName t ]
    | null, space -> List.ofArray (space.Split '.') @ [ sourceName t ]
    | outer, _ -> pathOf outer @ [ sourceName t ]

let private nameOf (method: MethodInfo) =
    match Seq.tryHead (method.GetCustomAttributes<CompilationSourceNameAttribute>()) with
    | None -> Regex.Replace(method.Name, "^get_", "")
    | Some attribute -> attribute.SourceName

/// The functions and members that `file` defines. An assembly does not say which file each came
/// from, so their names are sought in its text.
let definitions (assembly: Assembly) (file: string) =
    let text = File.ReadAllText file

    let declares (keywords: string) name =
        Regex.IsMatch(text, $@"\b({keywords})\b[^=\n]*(?<!\w){Regex.Escape name}(?![\w'])")

    let stem = Path.GetFileNameWithoutExtension(file).Split '.' |> Array.last
    let flags = anyVisibility ||| BindingFlags.Static ||| BindingFlags.Instance ||| BindingFlags.DeclaredOnly

    [ for t in assembly.GetTypes() do
          if declares "module|type|and" (sourceName t) || t.Name.Equals(stem, StringComparison.OrdinalIgnoreCase) then
              for method in t.GetMethods flags do
                  let isGenerated = method.IsDefined typeof<CompilerGeneratedAttribute> && not (FSharpType.IsModule t)

                  if not isGenerated && declares "let|and|member|override" (nameOf method) then
                      { Path = pathOf t @ [ nameOf method ]; Method = method } ]

/// The public functions of modules, by their last name where that is clear.
let publicFunctions (all: Definition list) =
    let isFunction (method: MethodInfo) = not method.IsSpecialName || FSharpType.IsFunction method.ReturnType

    [ for { Method = method } as definition in all do
          let isPublic = method.IsPublic && method.DeclaringType.IsVisible && FSharpType.IsModule method.DeclaringType

          if isPublic && isFunction method && not (method.IsDefined typeof<EntryPointAttribute>) then
              let namesakes = all |> List.filter (fun other -> other.Name = definition.Name)
              if namesakes.Length = 1 then definition.Name else definition.FullName ]

/// The least nested definition whose path ends in `wanted`.
let resolve (all: Definition list) (wanted: string) : Result<Definition, string> =
    let listed (definitions: Definition list) = String.Join(", ", definitions |> List.map (fun d -> d.FullName))
    let suffix = "." + wanted.Replace("::", ".")

    let named =
        all
        |> List.filter (fun definition -> ("." + definition.FullName).EndsWith(suffix, StringComparison.Ordinal))
        |> List.groupBy (fun definition -> definition.Path.Length)
        |> List.sortBy fst

    match named with
    | [] -> Error $"there is no function {wanted}; the file has: {listed all}"
    | (_, [ outermost ]) :: _ -> Ok outermost
    | (_, several) :: _ ->
        Error $"{wanted} could be any of {listed several}: give its full name, or write a function that calls it"

/// `Parts` has several types where the compiler took a tuple apart.
type Parameter = { Name: string; Parts: Type[] }

/// A method's parameters as the source has them. `(p: int * int)` compiles to `p_0` and `p_1`,
/// which are put together again.
let private declared (method: MethodInfo) =
    let all = method.GetParameters()

    let groups =
        match Seq.tryHead (method.GetCustomAttributes<CompilationArgumentCountsAttribute>()) with
        | None -> [ all ]
        | Some counts ->
            counts.Counts |> Seq.mapFold (fun at count -> all[at .. at + count - 1], at + count) 0 |> fst |> List.ofSeq

    [ for group in groups do
          let stem = if group.Length > 1 then Regex.Replace(string group[0].Name, "_0$", "") else ""

          if stem <> "" && group |> Array.indexed |> Array.forall (fun (at, part) -> part.Name = $"{stem}_{at}") then
              { Name = stem; Parts = [| for part in group -> part.ParameterType |] }
          else
              yield! [ for part in group -> { Name = string part.Name; Parts = [| part.ParameterType |] } ] ]

/// A method that can be called with all of its arguments at once, however it is curried.
type Function(method: MethodInfo) =
    /// The functions that it returns in turn, as `let run = f >> g` does.
    let steps =
        method.ReturnType
        |> List.unfold (fun t -> if FSharpType.IsFunction t then Some(t, t.GetGenericArguments()[1]) else None)

    let receiver = if method.IsStatic then [] else [ { Name = "self"; Parts = [| method.DeclaringType |] } ]
    let own = declared method
    let invokers = steps |> List.map (fun step -> step.GetMethod "Invoke")
    let count = method.GetParameters().Length

    let invoke (method: MethodInfo) (target: obj) (arguments: obj[]) =
        method.Invoke(target, BindingFlags.DoNotWrapExceptions, null, arguments, null)

    member val Parameters =
        receiver @ own @ [ for step in steps -> { Name = ""; Parts = [| step.GetGenericArguments()[0] |] } ]
        |> List.mapi (fun at p ->
            if p.Name = "" || p.Name.StartsWith "_arg" then { p with Name = $"arg{at + 1}" } else p)

    member val Returns = (List.last (method :: invokers)).ReturnType

    /// `arguments` has one value for each part of each parameter.
    member _.Call(arguments: obj[]) =
        let target, rest = (if method.IsStatic then null else arguments[0]), arguments[receiver.Length ..]
        let first = invoke method target rest[.. count - 1]
        Seq.fold2 (fun step invoker argument -> invoke invoker step [| argument |]) first invokers rest[count..]
