/-! Serves one function over twinfuzz's line protocol, whose tokens `twinfuzz-side` describes.

`Codec.lean` derives each function's reader and writer from the combinators here. This file imports
nothing, so that a side starts fast. -/

namespace Twinfuzz

/-- Takes a value from the front of a line's tokens. It fails where the type has no such value. -/
abbrev Reader := EStateM Unit (List String)

/-- Appends a value's tokens, each after a space. -/
abbrev Writer (α : Type) := α → String → String

variable {α β ε : Type}

namespace Reader

@[inline] def give (value : α) : Reader α := pure value
@[inline] def refuse (α : Type) : Reader α := throw ()
@[inline] def andThen (first : Reader α) (rest : α → Reader β) : Reader β := first >>= rest
def convert (read : Reader α) (change : α → β) : Reader β := change <$> read

def token : Reader String
  | head :: rest => .ok head rest
  | [] => .error () []

/-- Takes the next token if it is `expected`, and tells whether it was. -/
def skips (expected : String) : Reader Bool
  | tokens@(head :: rest) => if head == expected then .ok true rest else .ok false tokens
  | [] => .ok false []

/-- Skips the token that opens a tuple or a record. -/
def opened (read : Reader α) : Reader α := token *> read
def unit : Reader Unit := opened (pure ())
def bool : Reader Bool := return (← token) == "t"
def nat : Reader Nat := return ((← token).drop 1).toNat!
def int : Reader Int := return ((← token).drop 1).toString.toInt!
def float : Reader Float := return Float.ofBits (← nat).toUInt64

def text : Reader String := do
  let points := ((← token).drop 1).toString
  if points.isEmpty then return ""
  return (points.splitOn ",").foldl (fun text point => text.push (Char.ofNat point.toNat!)) ""

def char : Reader Char := return (← text).front

def fraction (make : Int → Nat → α) : Reader α := do
  match (← text).splitOn "/" with
  | [above, below] => return make above.toInt! below.toNat!
  | parts => return make parts.head!.toInt! 1

def codePoints : Reader (List Int) := return (← text).toList.map (·.toNat)
def codePoint : Reader Int := return (← char).toNat

/-- A finite float, as the fraction that it is. -/
def exactFloat (make : Int → Nat → α) : Reader α := do
  let number ← float
  unless number.isFinite do throw ()
  let (fraction, exponent) := number.frExp
  let (digits, exponent) := ((fraction.scaleB 53).toInt64.toInt, exponent - 53)
  return make (digits * 2 ^ exponent.toNat) (2 ^ (-exponent).toNat)

def fin (bound : Nat) : Reader (Fin bound) := do
  let number ← nat
  if below : number < bound then return ⟨number, below⟩ else throw ()

def bits (width : Nat) : Reader (BitVec width) := BitVec.ofFin <$> fin (2 ^ width)

def array (item : Reader α) : Reader (Array α) := do
  let mut items := #[]
  for _ in [:← nat] do
    items := items.push (← item)
  return items

def list (item : Reader α) : Reader (List α) := Array.toList <$> array item
def bytes : Reader ByteArray := ByteArray.mk <$> array (Nat.toUInt8 <$> nat)
def pair (first : Reader α) (second : Reader β) : Reader (α × β) := return (← first, ← second)

def vector (item : Reader α) (size : Nat) : Reader (Vector α size) := do
  let items ← array item
  if fits : items.size = size then return ⟨items, fits⟩ else throw ()

def option (content : Reader α) : Reader (Option α) := do
  if ← skips "n" then return none
  discard (skips "o")
  some <$> content

def orDefault (read : Reader α) (default : α) : Reader α := do
  if ← skips "a" then return default else read

/-- The variant that begins with `tag`, else one of the `others`. -/
@[macro_inline] def variant (tag : String) (this others : Reader α) : Reader α := do
  if ← skips tag then this else others

end Reader

def codePoints (text : String) : String := ",".intercalate (text.toList.map (toString ·.toNat))

namespace Writer

@[inline] def token (token line : String) : String := line.push ' ' ++ token
def convert (write : Writer α) (change : β → α) : Writer β := fun value => write (change value)
def unit : Writer Unit := fun _ => token "n"
def bool : Writer Bool := fun flag => token (if flag then "t" else "f")
def nat : Writer Nat := fun number line => line ++ " i" ++ toString number
def int : Writer Int := fun number line => line ++ " i" ++ toString number
def float : Writer Float := fun number line => line ++ " x" ++ toString number.toBits.toNat
def text : Writer String := fun text line => line ++ " s" ++ Twinfuzz.codePoints text
def char : Writer Char := fun char => text char.toString
def fin (bound : Nat) : Writer (Fin bound) := fun number => nat number.val
def bits (width : Nat) : Writer (BitVec width) := fun number => nat number.toNat
def bytes : Writer ByteArray := fun bytes => token ("b" ++ ",".intercalate (bytes.toList.map toString))

def fraction (above : α → Int) (below : α → Nat) : Writer α := fun number =>
  token (if below number == 1 then s!"d{above number}" else s!"d{above number}/{below number}")

def codePoints : Writer (List Int) := fun points => text (.ofList (points.map (Char.ofNat ·.toNat)))
def codePoint : Writer Int := fun point => codePoints [point]

/-- A fraction, as a float that is next to it. -/
def nearFloat (above : α → Int) (below : α → Nat) : Writer α := fun number =>
  let shift : Int := 80 + (below number).log2 - (above number).natAbs.log2
  float ((Float.ofInt (above number * 2 ^ shift.toNat / (below number * 2 ^ (-shift).toNat))).scaleB (-shift))

def counted (letter : String) (item : Writer α) : Writer (List α) := fun items line =>
  items.foldl (fun line value => item value line) (token (letter ++ toString items.length) line)

def list (item : Writer α) : Writer (List α) := counted "l" item
def array (item : Writer α) : Writer (Array α) := fun items => list item items.toList
def vector (item : Writer α) (size : Nat) : Writer (Vector α size) := fun items => array item items.toArray
def opened (head : String) (write : Writer α) : Writer α := fun value line => write value (token head line)
def pair (first : Writer α) (second : Writer β) : Writer (α × β) := fun (a, b) line => second b (first a line)

def option (content : Writer α) : Writer (Option α)
  | none => token "n"
  | some value => opened "o" content value

def returned (write : Writer α) (value : α) : IO String := pure (write value "returned")

def except (error : Writer ε) (rest : α → IO String) : Except ε α → IO String
  | .ok value => rest value
  | .error cause => pure (error cause "error")

/-- The failures of a generated model that are called `panic` and `overflow` are no errors. -/
def failure (error : Writer ε) (rest : α → IO String) (result : Except ε α) : IO String := do
  let line ← except error rest result
  let isIt (name : String) := line == "error u" ++ Twinfuzz.codePoints name
  return if result.isOk then line else (["panic", "overflow"].find? isIt).elim line fun name => text name name

def effect (error : Writer ε) (rest : α → IO String) (action : EIO ε α) : IO String := do
  except error rest (← action.toBaseIO)

def infallible (rest : α → IO String) (action : BaseIO α) : IO String := do rest (← action)

def ioError : Writer IO.Error := fun error => text (toString error)

end Writer

/-- Answers each line of stdin with a line on stdout. `call` reads the arguments, and gives the
action that makes the call and writes its outcome. -/
def serve (call : Reader (Unit → IO String)) : IO Unit := do
  -- Under `#eval`, Lean's own streams are buffers.
  let input ← IO.FS.Handle.mk "/dev/stdin" .read
  let output ← IO.FS.Handle.mk "/dev/stdout" .append
  let answer (line : String) : IO Unit := output.putStr (line.push '\n') *> output.flush
  let panic ← IO.mkRef (none : Option String)
  let silence : IO.FS.Stream :=
    { flush := pure (), read := fun _ => pure .empty, write := fun _ => pure (), getLine := pure ""
      putStr := fun _ => pure (), isTty := pure false }
  -- A panic goes on with a default value: its message on stderr is the only trace of it.
  let watch (message : String) : IO Unit := do
    if message.startsWith "PANIC" || message.startsWith "Error: index out of bounds" then
      panic.modify (· <|> (message.splitOn "\n").head?)
  discard <| IO.setStdin silence *> IO.setStdout silence *> IO.setStderr { silence with putStr := watch }
  answer "\nready"
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let outcome ← match Reader.opened call ((line.dropEnd 1).toString.splitOn " ") with
      | .ok action _ => action ()
      | .error .. => pure "unbuildable"
    answer <| match ← panic.swap none with
      | some message => Writer.text message "panic"
      | none => outcome

end Twinfuzz
