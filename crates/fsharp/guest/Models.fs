/// Models of F#'s library, for proofs. They never run: they are lowered like the user's code.
///
/// To add one, define it under the name and with the parameters of the real function, and test it
/// against that in `tests/cli/prove_fsharp.rs`. It must fail with the same class of exception, and
/// call its function arguments in the same order. A property also takes `()`. A model is not
/// recursive. It becomes a function, unless it is `inline` or takes a function.
///
/// A list in a model's type also stands for an array or a sequence. `Consumer` serves the modules
/// `List`, `Array` and `Seq`, and `Eager` the first two.
module Models

open System
open System.Collections.Generic

/// Operators of the intermediate language. The caller sees to what each needs.
module Primitive =
    let private declared () = failwith "This is only a declaration."
    let concat (front: 'a list) (back: 'a list) : 'a list = declared ()
    let digits (number: bigint) : string = declared ()
    let index (items: 'a list) (at: int) : 'a = declared ()
    let isInfinite (number: 'a) : bool = declared ()
    let isNan (number: 'a) : bool = declared ()
    let isSignNegative (number: 'a) : bool = declared ()
    let length (items: 'a list) : int = declared ()
    let repeat (item: 'a) (count: int) : 'a list = declared ()
    let reverse (items: 'a list) : 'a list = declared ()
    let slice (items: 'a list) (start: int) (stop: int) : 'a list = declared ()

    /// The same value with another type, such as a text as the list of its code points.
    let retyped (value: 'a) : 'b = declared ()

    /// The same list. It has no model unless its items are integers.
    let integers (items: 'a list) : 'a list = declared ()

    /// What is not modelled.
    let unknown (reason: string) : 'a = declared ()

/// `max` and `min` of floats, for which NaN wins and -0 is less than 0.
module Float =
    let max a b = if Primitive.isNan a || b < a || (a = b && Primitive.isSignNegative b) then a else b
    let min a b = if Primitive.isNan a || a < b || (a = b && Primitive.isSignNegative a) then a else b

module Operators =
    let inline (|>) value f = f value
    let inline (||>) (first, second) f = f first second
    let inline (|||>) (first, second, third) f = f first second third
    let inline (<|) f value = f value
    let inline (>>) f g = fun value -> g (f value)
    let inline (<<) g f = fun value -> g (f value)
    let inline id value = value
    let inline ignore (value: 'a) = ()
    let inline defaultArg option fallback = match option with Some value -> value | None -> fallback

    let inline sign number =
        if Primitive.isNan number then raise (ArithmeticException())
        elif number < LanguagePrimitives.GenericZero then -1
        elif number > LanguagePrimitives.GenericZero then 1
        else 0

    // For narrower integers it gives their difference.
    let compare (a: int) (b: int) = if a < b then -1 elif a > b then 1 else 0

module Text =
    let ofInteger (number: bigint) = if number < 0I then "-" + Primitive.digits -number else Primitive.digits number
    let inline isAstral (point: char) = (Primitive.retyped point: int) > 0xFFFF

    let inline chars (text: string) : char list =
        let points: char list = Primitive.retyped text

        for point in points do
            if isAstral point then
                Primitive.unknown "the chars of a text that has a surrogate pair"

        points

module String =
    let length (text: string) =
        let mutable units = 0

        for point in (Primitive.retyped text: char list) do
            units <- units + (if Text.isAstral point then 2 else 1)

        units

    let concat (separator: string) (texts: string list) =
        let mutable joined = ""
        let mutable isFirst = true

        for text in texts do
            joined <- if isFirst then text else joined + separator + text
            isFirst <- false

        joined

module IntrinsicFunctions =
    let GetArray (items: 'a list) (at: int) =
        if at < 0 || at >= Primitive.length items then raise (IndexOutOfRangeException()) else Primitive.index items at

    let inline GetString (text: string) (at: int) = GetArray (Text.chars text) at

module Consumer =
    let inline length items = Primitive.length items
    let inline isEmpty items = match items with [] -> true | _ -> false
    let inline toList (items: 'a list) = items
    let inline toArray (items: 'a list) = items
    let tryHead items = match items with [] -> None | first :: _ -> Some first
    let head items = match items with [] -> raise (ArgumentException()) | first :: _ -> first
    let tryLast items = tryHead (Primitive.reverse items)
    let last items = head (Primitive.reverse items)

    let tryItem at items =
        if at < 0 || at >= Primitive.length items then None else Some(Primitive.index items at)

    let iter action (items: 'a list) =
        for item in items do
            action item

    let fold folder (initial: 's) (items: 'a list) =
        let mutable state = initial

        for item in items do
            state <- folder state item

        state

    let reduce reduction items =
        match items with
        | [] -> raise (ArgumentException())
        | first :: rest -> fold reduction first rest

    let inline sumBy projection (items: 'a list) =
        let mutable total = LanguagePrimitives.GenericZero

        for item in items do
            total <- Checked.(+) total (projection item)

        total

    let inline sum (items: ^a list) : ^a = sumBy (fun item -> item) items

    let inline averageBy projection items =
        if isEmpty items then raise (ArgumentException())
        LanguagePrimitives.DivideByInt (sumBy projection items) (length items)

    let inline average (items: ^a list) : ^a = averageBy (fun item -> item) items
    let max items = reduce (fun best item -> if item > best then item else best) items
    let min items = reduce (fun best item -> if item < best then item else best) items

    let tryPick chooser (items: 'a list) =
        let mutable found = None

        for item in items do
            if Option.isNone found then
                found <- chooser item

        found

    let exists predicate (items: 'a list) =
        let mutable found = false

        for item in items do
            found <- found || predicate item

        found

    let forall predicate (items: 'a list) =
        let mutable holds = true

        for item in items do
            holds <- holds && predicate item

        holds

    let contains value items = exists (fun item -> value = item) items
    let tryFind predicate items = tryPick (fun item -> if predicate item then Some item else None) items

    let tryFindIndex predicate (items: 'a list) =
        let mutable found = None
        let mutable index = 0

        for item in items do
            if Option.isNone found && predicate item then
                found <- Some index

            index <- index + 1

        found

    let inline private required found = match found with Some value -> value | None -> raise (KeyNotFoundException())
    let pick chooser items = required (tryPick chooser items)
    let find predicate items = required (tryFind predicate items)
    let findIndex predicate items = required (tryFindIndex predicate items)

module Eager =
    let inline empty<'a> : 'a list = []
    let inline singleton item = [ item ]
    let inline ofList (items: 'a list) = items
    let inline ofArray (items: 'a list) = items
    let inline ofSeq (items: 'a list) = items
    let inline rev items = Primitive.reverse items
    let tail items = match items with [] -> raise (ArgumentException()) | _ :: rest -> rest
    let replicate count item = if count < 0 then raise (ArgumentException()) else Primitive.repeat item count

    let collect mapping (items: 'a list) =
        let mutable results = []

        for item in items do
            results <- results @ mapping item

        results

    let concat (lists: 'a list list) = collect (fun items -> items) lists
    let map mapping items = collect (fun item -> [ mapping item ]) items
    let filter predicate items = collect (fun item -> if predicate item then [ item ] else []) items
    let where predicate items = filter predicate items
    let choose chooser items = collect (fun item -> match chooser item with Some value -> [ value ] | None -> []) items
    let foldBack folder items state = Consumer.fold (fun state item -> folder item state) state (rev items)

    let mapi mapping (items: 'a list) =
        let mutable results = []

        for item in items do
            results <- results @ [ mapping (Primitive.length results) item ]

        results

    let indexed items = mapi (fun index item -> index, item) items

    let init count initializer =
        if count < 0 then raise (ArgumentException())
        let mutable results = []

        for index in 0 .. count - 1 do
            results <- results @ [ initializer index ]

        results

    let scan folder (initial: 's) (items: 'a list) =
        let mutable state = initial
        let mutable states = [ initial ]

        for item in items do
            state <- folder state item
            states <- states @ [ state ]

        states

    let partition predicate (items: 'a list) =
        let mutable kept = []
        let mutable others = []

        for item in items do
            if predicate item then kept <- kept @ [ item ] else others <- others @ [ item ]

        kept, others

    let zip (firsts: 'a list) (seconds: 'b list) =
        if Primitive.length firsts <> Primitive.length seconds then raise (ArgumentException())
        mapi (fun index first -> first, Primitive.index seconds index) firsts

    let unzip (pairs: ('a * 'b) list) = map fst pairs, map snd pairs

    let pairwise items =
        match items with
        | [] -> []
        | _ :: rest -> mapi (fun index item -> Primitive.index items index, item) rest

    let truncate count items = Primitive.slice items 0 (max 0 (min count (Primitive.length items)))

    let take count items =
        if count < 0 then raise (ArgumentException())
        elif count > Primitive.length items then raise (InvalidOperationException())
        else Primitive.slice items 0 count

    let skip count items =
        if count > Primitive.length items then raise (ArgumentOutOfRangeException())
        else Primitive.slice items (max 0 count) (Primitive.length items)

    let takeWhile predicate items =
        let stop = Consumer.tryFindIndex (fun item -> not (predicate item)) items
        Primitive.slice items 0 (defaultArg stop (Primitive.length items))

    let skipWhile predicate items =
        Primitive.slice items (Primitive.length (takeWhile predicate items)) (Primitive.length items)

    let distinct items = Consumer.fold (fun seen item -> if Consumer.contains item seen then seen else seen @ [ item ]) [] (Primitive.integers items)

    // Equal integers are the same, so it does not matter whether the real sort is stable.
    let sort items =
        let insert sorted item = filter (fun other -> other <= item) sorted @ [ item ] @ filter (fun other -> other > item) sorted
        Consumer.fold insert [] (Primitive.integers items)

    let sortDescending items = rev (sort items)

module Comprehension =
    let inline delay (generator: unit -> 'a list) = generator ()

module OperatorIntrinsics =
    let GetArraySlice (items: 'a list) (first: int option) (last: int option) =
        let count = Primitive.length items
        let start = max 0 (defaultArg first 0)
        let last = min (count - 1) (defaultArg last count)

        if last >= start then Primitive.slice items start (last + 1)
        // The library subtracts the two, which may wrap.
        elif last < -0x3FFFFFFF || start > 0x3FFFFFFF then Primitive.unknown "a slice with such far ends"
        else []

module Array =
    let inline item at items = IntrinsicFunctions.GetArray items at
    let map2 mapping firsts seconds = Eager.map (fun (first, second) -> mapping first second) (Eager.zip firsts seconds)
    let create count item = Eager.replicate count item

module List =
    let item at items =
        if at < 0 || at >= Primitive.length items then raise (ArgumentException()) else Primitive.index items at

    // The lengths are found to differ only after the common part.
    let map2 mapping firsts seconds =
        let common = Eager.truncate (Primitive.length seconds) firsts
        let results = Eager.mapi (fun index first -> mapping first (Primitive.index seconds index)) common
        if Primitive.length firsts <> Primitive.length seconds then raise (ArgumentException()) else results

    let private best isBetter projection items =
        match items with
        | [] -> raise (ArgumentException())
        | first :: rest ->
            let step (item, key) other = let next = projection other in if isBetter next key then other, next else item, key
            fst (Consumer.fold step (first, projection first) rest)

    let maxBy projection items = best (fun next key -> next > key) projection items
    let minBy projection items = best (fun next key -> next < key) projection items
    let inline get_Item items at = item at items
    let inline get_Length items () = Primitive.length items
    let inline get_IsEmpty items () = Consumer.isEmpty items
    let get_Head items () = match items with [] -> raise (InvalidOperationException()) | first :: _ -> first
    let get_Tail items () = match items with [] -> raise (InvalidOperationException()) | _ :: rest -> rest
    let inline GetSlice items first last = OperatorIntrinsics.GetArraySlice items first last

module Option =
    let inline isSome option = match option with Some _ -> true | None -> false
    let inline isNone option = match option with Some _ -> false | None -> true
    let inline get option = match option with Some value -> value | None -> raise (ArgumentException())
    let inline get_Value option () = match option with Some value -> value | None -> raise (NullReferenceException())
    let inline defaultValue fallback option = match option with Some value -> value | None -> fallback
    let inline defaultWith fallback option = match option with Some value -> value | None -> fallback ()
    let inline orElse other option = match option with Some _ -> option | None -> other
    let inline bind binder option = match option with Some value -> binder value | None -> None
    let inline map mapping option = bind (fun value -> Some(mapping value)) option
    let inline map2 mapping first second = bind (fun value -> map (mapping value) second) first
    let inline filter predicate option = bind (fun value -> if predicate value then option else None) option
    let inline flatten option = bind (fun inner -> inner) option
    let inline exists predicate option = match option with Some value -> predicate value | None -> false
    let inline forall predicate option = match option with Some value -> predicate value | None -> true
    let inline fold folder state option = match option with Some value -> folder state value | None -> state
    let inline toList option = match option with Some value -> [ value ] | None -> []

module Result =
    let inline isOk result = match result with Ok _ -> true | Error _ -> false
    let inline isError result = match result with Ok _ -> false | Error _ -> true
    let inline bind binder result = match result with Ok value -> binder value | Error error -> Error error
    let inline map mapping result = bind (fun value -> Ok(mapping value)) result
    let inline mapError mapping result = match result with Ok value -> Ok value | Error error -> Error(mapping error)
    let inline defaultValue fallback result = match result with Ok value -> value | Error _ -> fallback
    let inline toOption result = match result with Ok value -> Some value | Error _ -> None

module System =
    module Math =
        let inline Clamp (value: ^a) (least: ^a) (most: ^a) =
            if least > most then raise (ArgumentException())
            elif value < least then least
            elif value > most then most
            else value

    module Double =
        let inline IsFinite (number: float) = not (Primitive.isNan number || Primitive.isInfinite number)

    module String =
        let inline IsNullOrEmpty (text: string) = text = ""

    module Numerics =
        module BigInteger =
            let inline get_IsZero (number: bigint) = number = 0I
            let inline get_IsEven (number: bigint) = number % 2I = 0I
