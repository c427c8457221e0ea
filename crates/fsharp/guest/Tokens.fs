/// Reads and writes the tokens of twinfuzz's line protocol, which `twinfuzz-side` describes. A
/// token is a letter and its content: `l2 i1 i2` is the list `[1; 2]`.
module Twinfuzz.Tokens

open System
open System.Text

/// The type has no such value, so the input is outside the domain.
exception Unbuildable

/// A result holds a value of this type, which cannot be compared.
exception Unsupported of string

/// A result is too long or too deep to be written.
exception TooLarge

let private maxLineLength = 16 <<< 20

type Reader(line: string) =
    let tokens = line.Split ' '
    let mutable at = 0

    member _.Letter = tokens[at][0]

    member _.Content() =
        at <- at + 1
        tokens[at - 1].Substring 1

    member this.Skip() = this.Content() |> ignore

    member this.Text() =
        let points = this.Content().Split(',', StringSplitOptions.RemoveEmptyEntries)
        String.Join("", points |> Array.map (int >> Char.ConvertFromUtf32))

    /// The elements of a list, a set or a map.
    member this.Items(read: Reader -> 'T) =
        Array.init (int (this.Content())) (fun _ -> read this)

type Writer(word: string) =
    let line = StringBuilder word

    member _.Put(letter: char, content: string) =
        if line.Append(' ').Append(letter).Append(content).Length > maxLineLength then
            raise TooLarge

    member this.Put(letter: char, count: int) = this.Put(letter, string count)

    /// Half of a surrogate pair becomes U+FFFD.
    member this.Text(letter: char, text: string) =
        this.Put(letter, String.Join(',', [| for rune in text.EnumerateRunes() -> rune.Value |]))

    override _.ToString() = line.ToString()
