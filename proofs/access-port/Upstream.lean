-- Written by `twinfuzz model`, which will replace it. Checksum: 64e1f4124b4e
import Support

set_option autoImplicit false
set_option maxRecDepth 10000
set_option synthInstance.maxSize 1000000000
set_option linter.unusedVariables false

namespace Model.Upstream

-- From harnesses/access/port.rs.
def MAX_PATH : Int :=  -- line 4
  64

-- From harnesses/access/port.rs.
def ends_part (path : Bytes) («at» : Int) : Except Failure Bool := do  -- line 54
  if «at» = (path.length : Int) then .ok true else  -- line 55
  if «at» ≥ (path.length : Int) then .error .panic else .ok (decide (itemAt path «at» = 47))

def climbs_loop (path : Bytes) (fuel : Nat) (i : Int) : Except Failure Bool := do  -- line 71
  match fuel with
  | 0 => default
  | fuel + 1 =>
    checkU64 (i + 1)
    if i + 1 < (path.length : Int) then
      let value : Bool ← (do  -- line 72
        if i = 0 then .ok true else
        checkU64 (i - 1)
        let index := i - 1
        if index ≥ (path.length : Int) then .error .panic else
        .ok (decide (itemAt path index = 47)))
      let value' : Bool ← (do
        if value then
          if i ≥ (path.length : Int) then .error .panic else .ok (decide (itemAt path i = 46))
        else
          .ok false)
      let value_2 : Bool ← (do
        if value' then
          let index' := i + 1
          if index' ≥ (path.length : Int) then .error .panic else
          .ok (decide (itemAt path index' = 46))
        else
          .ok false)
      let value_3 : Bool ← (do
        if value_2 then
          checkU64 (i + 2)
          ends_part path (i + 2)
        else
          .ok false)
      if value_3 then .ok true else
      let i := i + 1  -- line 75
      climbs_loop path fuel i
    else
      .ok false  -- line 77

-- From harnesses/access/port.rs.
def climbs (path : Bytes) : Except Failure Bool := do  -- line 69
  let i : Int := 0  -- line 70
  climbs_loop path (((path.length : Int) - i - 1).toNat + 1) i  -- line 71

-- From harnesses/access/port.rs.
def lower (byte : Int) : Except Failure Int := do  -- line 25
  if byte ≥ 65 ∧ byte ≤ 90 then  -- line 26
    checkU8 (byte + 32)
    .ok (byte + 32)
  else
    .ok byte

def same_role_loop (a b : Bytes) (fuel : Nat) (i : Int) : Except Failure Bool := do  -- line 34
  match fuel with
  | 0 => default
  | fuel + 1 =>
    if i < (a.length : Int) then
      if i ≥ (a.length : Int) then .error .panic else  -- line 35
      let value ← lower (itemAt a i)
      if i ≥ (b.length : Int) then .error .panic else
      let value' ← lower (itemAt b i)
      if value ≠ value' then .ok false else
      checkU64 (i + 1)  -- line 38
      let i := i + 1
      same_role_loop a b fuel i
    else
      .ok true  -- line 40

-- From harnesses/access/port.rs.
def same_role (a b : Bytes) : Except Failure Bool := do  -- line 29
  if (a.length : Int) ≠ (b.length : Int) then .ok false else  -- line 30
  let i : Int := 0  -- line 33
  same_role_loop a b (((a.length : Int) - i).toNat + 1) i  -- line 34

def has_role_loop (roles : List Bytes) (role : Bytes) (fuel : Nat) (i : Int) : Except Failure Bool := do  -- line 45
  match fuel with
  | 0 => default
  | fuel + 1 =>
    if i < (roles.length : Int) then
      if i ≥ (roles.length : Int) then .error .panic else  -- line 46
      let value ← same_role (itemAt roles i) role
      if value then .ok true else
      checkU64 (i + 1)  -- line 49
      let i := i + 1
      has_role_loop roles role fuel i
    else
      if (role.length : Int) = 1 then  -- line 51
        if 0 ≥ (role.length : Int) then .error .panic else .ok (decide (itemAt role 0 = 42))
      else
        .ok false

-- From harnesses/access/port.rs.
def has_role (roles : List Bytes) (role : Bytes) : Except Failure Bool := do  -- line 43
  let i : Int := 0  -- line 44
  has_role_loop roles role (((roles.length : Int) - i).toNat + 1) i  -- line 45

def is_inside_loop (path folder : Bytes) (fuel : Nat) (i : Int) : Except Failure Bool := do  -- line 60
  match fuel with
  | 0 => default
  | fuel + 1 =>
    if i < (folder.length : Int) then
      let value' : Bool ← (do  -- line 61
        if i = (path.length : Int) then .ok true else
        if i ≥ (path.length : Int) then .error .panic else
        if i ≥ (folder.length : Int) then .error .panic else
        .ok (decide (itemAt path i ≠ itemAt folder i)))
      if value' then .ok false else
      checkU64 (i + 1)  -- line 64
      let i := i + 1
      is_inside_loop path folder fuel i
    else
      ends_part path (folder.length : Int)  -- line 66

-- From harnesses/access/port.rs.
def is_inside (path folder : Bytes) : Except Failure Bool := do  -- line 58
  let i : Int := 0  -- line 59
  is_inside_loop path folder (((folder.length : Int) - i).toNat + 1) i  -- line 60

def is_allowed_loop (rules : List Rule) (request : Request) (fuel : Nat) (allowed : Bool) (i : Int) : Except Failure Bool := do  -- line 86
  match fuel with
  | 0 => default
  | fuel + 1 =>
    if i < (rules.length : Int) then
      if i ≥ (rules.length : Int) then .error .panic else  -- line 87
      let rule := itemAt rules i
      let value' : Bool ← (do  -- line 88
        if rule.action = request.action then has_role request.roles rule.role else .ok false)
      let value_2 : Bool ← (do
        if value' then is_inside request.path rule.folder else .ok false)
      let goOn (allowed : Bool) : Except Failure Bool := do
        checkU64 (i + 1)  -- line 97
        let i := i + 1
        is_allowed_loop rules request fuel allowed i
      if value_2 then  -- line 88
        if ¬rule.allow then .ok false else  -- line 92
        let allowed := true  -- line 95
        goOn allowed
      else
        goOn allowed
    else
      .ok allowed  -- line 99

-- From harnesses/access/port.rs.
def is_allowed (rules : List Rule) (request : Request) : Except Failure Bool := do  -- line 80
  let value : Bool ← (do  -- line 81
    if (request.path.length : Int) > MAX_PATH then .ok true else climbs request.path)
  if value then .ok false else
  let allowed := false  -- line 84
  let i : Int := 0  -- line 85
  is_allowed_loop rules request (((rules.length : Int) - i).toNat + 1) allowed i  -- line 86

end Model.Upstream
