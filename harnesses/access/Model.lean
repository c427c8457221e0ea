/-! `port.rs` in Lean, with a recursion for each loop. The pair `access-model` checks that they agree. -/

namespace Access

abbrev Bytes := List UInt8

inductive Action
  | read
  | write
  deriving DecidableEq

structure Rule where
  allow : Bool
  role : Bytes
  action : Action
  folder : Bytes

structure Request where
  roles : List Bytes
  action : Action
  path : Bytes

def maxPath : Nat := 64

def byte (char : Char) : UInt8 := char.toUInt8

def lower (letter : UInt8) : UInt8 :=
  if byte 'A' ≤ letter && letter ≤ byte 'Z' then letter + 32 else letter

def hasRole (roles : List Bytes) (role : Bytes) : Bool :=
  roles.any (·.map lower == role.map lower) || role == [byte '*']

def endsPart : Bytes → Bool
  | [] => true
  | next :: _ => next == byte '/'

def isInside (path folder : Bytes) : Bool :=
  folder.isPrefixOf path && endsPart (path.drop folder.length)

def climbs (path : Bytes) (startsPart : Bool := true) : Bool :=
  match path with
  | [] => false
  | first :: rest => startsPart && isInside path [byte '.', byte '.'] || climbs rest (first == byte '/')

def Rule.covers (rule : Rule) (request : Request) : Bool :=
  rule.action == request.action && hasRole request.roles rule.role && isInside request.path rule.folder

def scan (request : Request) (allowed : Bool) : List Rule → Bool
  | [] => allowed
  | rule :: rest => if rule.covers request then rule.allow && scan request true rest else scan request allowed rest

def isAllowed (rules : List Rule) (request : Request) : Bool :=
  request.path.length ≤ maxPath && !climbs request.path && scan request false rules

end Access
