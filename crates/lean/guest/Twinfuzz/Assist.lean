import Lean

/-! Checks a file as an editor would, and answers one question about it. `src/assist.rs` reads the answers. -/

namespace Twinfuzz
open Lean Elab Meta

structure Search where
  words : Array String
  pattern : Option String
  most : Nat
  deriving FromJson

structure Job where
  text : String
  /-- The file for the answer, as the checked code may print too. -/
  answer : String
  line : Option Nat
  search : Option Search
  deriving FromJson

def elaborate (text : String) : IO Command.State := do
  let input := Parser.mkInputContext text "Proof.lean"
  let (header, position, messages) ← Parser.parseHeader input
  let (env, messages) ← processHeader header {} messages input
  let state := (← IO.processCommands input position (Command.mkState (env.setMainModule `Proof) messages)).commandState
  return { state with messages := if messages.hasErrors then messages else state.messages }

/-- Each tactic and term that the user wrote, the outer ones first, with where it starts and ends. -/
def written (state : Command.State) : Array (ContextInfo × Info × Position × Position) :=
  state.infoState.trees.foldl (init := #[]) fun all tree => tree.foldInfo (init := all) fun context info all =>
    match info.stx.getRange? (canonicalOnly := true) with
    | some range => all.push (context, info, context.fileMap.toPosition range.start, context.fileMap.toPosition range.stop)
    | none => all

def shownGoals (context : ContextInfo) (mctx : MetavarContext) (goals : List MVarId) : IO (List String) :=
  goals.mapM fun goal => return (← { context with mctx }.ppGoals [goal]).pretty 100 |>.trimAscii.toString

def remarks (state : Command.State) (wanted : Option Nat) : IO Json := do
  let gap (line : Nat) (goals : List String) := Json.mkObj [("line", line), ("goals", toJson goals)]
  let mut (errors, information, gaps) := ((#[], #[], #[]) : Array Json × Array Json × Array Json)
  for message in state.messages.toList do
    let text ← message.data.toString
    let remark := Json.mkObj [("line", message.pos.line), ("message", text)]
    if message.severity matches .error then errors := errors.push remark
    if message.severity matches .information then information := information.push remark
    if let some goals := text.dropPrefix? "unsolved goals\n" then
      gaps := gaps.push (gap (message.endPos.getD message.pos).line (goals.toString.splitOn "\n\n"))
  let mut before : Option (Position × List String) := none
  let mut after : Option (Position × List String) := none
  for (context, info, start, stop) in written state do
    match info with
    | .ofTermInfo term =>
      if term.stx.isOfKind ``Parser.Term.sorry then
        let goal ← context.runMetaM term.lctx do ppGoal (← mkFreshExprMVar term.expectedType?).mvarId!
        gaps := gaps.push (gap start.line [goal.pretty 100])
    | .ofTacticInfo tactic =>
      if tactic.stx.isOfKind ``Parser.Tactic.tacticSorry then
        gaps := gaps.push (gap start.line (← shownGoals context tactic.mctxBefore (tactic.goalsBefore.take 1)))
      let groups := [``Parser.Term.byTactic, ``Parser.Tactic.tacticSeq, ``Parser.Tactic.tacticSeq1Indented, nullKind]
      if groups.contains tactic.stx.getKind || (tactic.stx.isAtom && tactic.stx.getAtomVal != "by") then continue
      if wanted == start.line && before.all (start.column < ·.1.column) then
        before := (start, ← shownGoals context tactic.mctxBefore tactic.goalsBefore)
      if wanted == stop.line && after.all (·.1.column < stop.column) then
        after := (stop, ← shownGoals context tactic.mctxAfter tactic.goalsAfter)
    | _ => pure ()
  return .mkObj [("errors", toJson errors), ("information", toJson information), ("gaps", toJson gaps.toList.eraseDups),
    ("before", toJson (before.elim [] (·.2))), ("after", toJson (after.elim [] (·.2)))]

/-- Whether a part of a statement is the pattern, with anything for its holes. -/
def hasMatch (pattern : AbstractMVarsResult) (statement : Expr) : MetaM Bool := withReducible do
  let found ← IO.mkRef false
  forEachExpr' statement fun part => do
    if part.toHeadIndex == pattern.expr.getLambdaBody.toHeadIndex then
      let isMatch ← withNewMCtxDepth do isDefEq (← openAbstractMVarsResult pattern).2.2 part
      if isMatch then found.set true
    return !(← found.get)
  found.get

def search (asked : Search) : TermElabM Json := do
  let env ← getEnv
  let pattern ← asked.pattern.mapM fun text => do
    let term ← ofExcept (Parser.runParserCategory env `term text)
    let term ← Term.withoutErrToSorry do
      let term ← Term.elabTerm term none
      Term.synthesizeSyntheticMVars (postpone := .partial) (ignoreStuckTC := true)
      pure term
    abstractMVars (← instantiateMVars term)
  let needed := pattern.elim #[] fun pattern =>
    pattern.expr.getLambdaBody.getUsedConstants.filter fun name => !isInstanceCore env name
  let words := asked.words.map (·.toLower)
  let candidates := env.constants.fold (init := #[]) fun all name info =>
    let isNamed := info matches .thmInfo _ && !name.isInternalDetail && words.all (name.toString.toLower.contains ·)
    if isNamed && needed.all fun needed => (info.type.find? (·.isConstOf needed)).isSome then all.push info else all
  let found ← candidates.filterM fun info => pattern.elim (pure true) fun pattern =>
    withCurrHeartbeats <| tryCatchRuntimeEx (hasMatch pattern info.type) fun _ => pure false
  let isLibrary (name : Name) := (env.getModuleIdxFor? name).any fun index =>
    [`Init, `Std, `Lean].contains env.header.moduleNames[index.toNat]!.getRoot
  let ranked := found.map fun info => ((if isLibrary info.name then 1000 else 0) + info.name.toString.length, info.name)
  let sorted := ranked.qsort fun a b => a.1 < b.1 || (a.1 == b.1 && a.2.lt b.2)
  let shown ← (sorted.take asked.most).mapM fun (_, name) => withCurrHeartbeats do
    return (← PrettyPrinter.ppSignature name).fmt.pretty 1000
  return .mkObj [("theorems", toJson shown), ("count", found.size)]

end Twinfuzz

open Lean Twinfuzz in
unsafe def main (arguments : List String) : IO Unit := do
  let job : Job ← IO.ofExcept (Json.parse (← IO.FS.readFile arguments.head!) >>= fromJson?)
  enableInitializersExecution
  let state ← elaborate job.text
  let context : Core.Context := { fileName := "", fileMap := default, currNamespace := `Model }
  let answer ← IO.toEIO (·.toString) (match job.search with
    | some asked => Prod.fst <$> (search asked).run'.run'.toIO context { env := state.env }
    | none => remarks state job.line) |>.toBaseIO
  IO.FS.writeFile job.answer <| Json.compress <| match answer with
    | .ok answer => .mkObj [("Ok", answer)]
    | .error message => .mkObj [("Err", message)]
