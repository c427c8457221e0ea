//! Finds z3 or cvc5, and runs it on one query in a new process, under limits.

use super::smtlib::{Encoding, Model, Query};
use super::term::{Term, Terms};
use super::witnesses::Witnesses;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::fs::File;
use std::hash::BuildHasher;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tempfile::NamedTempFile;
use twinfuzz_base::control::Control;
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_base::linux::{ChildGuard, ProcessId, spawn};
use twinfuzz_base::tool::{abridged, printed, run_tool};

const MOST_MEMORY_MB: u64 = 2048;
/// A solver does not count all its work, so even a query that is limited by work ends after this.
const LONGEST_QUERY: Duration = Duration::from_secs(120);
const LONGEST_START: Duration = Duration::from_secs(60);
const LONGEST_SLEEP: Duration = Duration::from_millis(20);
/// What starting a process is charged, and what each byte of a query is.
const UNITS_PER_PROCESS: u64 = 50_000;
const UNITS_PER_BYTE: u64 = 8;
/// The share of the time that goes to the relaxed form of a query.
const RELAXED_PARTS: u32 = 5;
/// cvc5 counts its work in larger steps than z3.
const UNITS_PER_CVC5_STEP: u64 = 10;

/// z3 or cvc5, as a program that can be run.
#[derive(Clone, Debug)]
pub struct Solver {
    pub path: PathBuf,
    /// Its name and version, as in "z3 5.5.0".
    pub name: String,
    dialect: Dialect,
    /// The hashes of the queries that have used up their work, and would again.
    undecided: Arc<Mutex<FxHashSet<u64>>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Dialect {
    Z3,
    Cvc5,
}

/// An allowance of work, in the units of z3's `rlimit`. Unlike time, it ends at the same point on
/// every machine. A million units take about a quarter of a second.
#[derive(Debug)]
pub struct Work(AtomicU64);

#[derive(Clone, Copy)]
pub(super) enum Limit<'a> {
    /// The encodings race until then.
    Until(Instant),
    /// The encodings take turns, each with at most so many units of the allowance.
    Work(&'a Work, u64),
}

pub(super) enum Answer {
    Satisfiable(Model),
    Unsatisfiable,
    /// With a clause that says why.
    Unknown(&'static str),
}

struct Running<'a> {
    query: &'a Query,
    child: ChildGuard,
    output: File,
    _input: NamedTempFile,
}

impl Work {
    pub fn new(units: u64) -> Self {
        Self(units.into())
    }

    pub fn left(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn spend(&self, units: u64) {
        self.0
            .store(self.left().saturating_sub(units), Ordering::Relaxed);
    }

    /// Runs `task` with at most so many units, and charges what it used.
    pub fn share<T>(&self, units: u64, task: impl FnOnce(&Self) -> T) -> T {
        let given = units.min(self.left());
        let share = Self::new(given);
        let result = task(&share);
        self.spend(given - share.left());
        result
    }
}

impl Limit<'_> {
    pub fn is_reached(self) -> bool {
        match self {
            Self::Until(end) => Instant::now() >= end,
            Self::Work(work, _) => work.left() == 0,
        }
    }

    /// One of so many equal parts of what is left.
    pub fn part(self, parts: u32) -> Self {
        match self {
            Self::Until(end) => {
                let now = Instant::now();
                Self::Until(now + end.saturating_duration_since(now) / parts)
            }
            Self::Work(..) => self,
        }
    }

    /// Accounts for work that this process did.
    pub fn charge(self, units: usize) {
        if let Self::Work(work, _) = self {
            work.spend(units as u64);
        }
    }
}

impl Solver {
    /// Finds the solver. `chosen` is `--solver`, which comes before `TWINFUZZ_SOLVER`; `folders`
    /// are searched after PATH. It is `None` if there is none, or if it is switched off.
    pub fn find(
        chosen: Option<&Path>,
        folders: &[PathBuf],
        control: &Control,
    ) -> Result<Option<Self>> {
        let variable = std::env::var_os("TWINFUZZ_SOLVER").filter(|it| !it.is_empty());
        match chosen.map(Path::to_owned).or(variable.map(PathBuf::from)) {
            Some(path) if path == Path::new("none") => Ok(None),
            Some(path) => Self::at(path, control).map(Some),
            None => {
                let path = std::env::var_os("PATH").unwrap_or_default();
                let folders = Vec::from_iter(std::env::split_paths(&path).chain(folders.to_vec()));
                let places = ["z3", "cvc5"].map(|name| folders.iter().map(move |it| it.join(name)));
                let found = places.into_iter().flatten().filter(|it| it.is_file());
                // A broken program that nobody asked for must not stop a run.
                let solver = found.filter_map(|it| Self::at(it, control).ok()).next();
                control.check().map(|()| solver)
            }
        }
    }

    fn at(path: PathBuf, control: &Control) -> Result<Self> {
        let mut command = Command::new(&path);
        command.arg("--version");
        let missing = format!("there is no solver at {}", path.display());
        let banner = printed(&run_tool(command, &missing, Some(LONGEST_START), control)?);
        let first_line = banner.lines().next().unwrap_or_default().to_lowercase();
        let (dialect, name) = if first_line.starts_with("z3 ") {
            (Dialect::Z3, "z3")
        } else if first_line.contains("cvc5") {
            (Dialect::Cvc5, "cvc5")
        } else {
            return Err(Error::Toolchain(format!(
                "{} is neither z3 nor cvc5. Asked for its version, it printed:\n{}",
                path.display(),
                abridged(&banner)
            )));
        };
        let mut words = first_line.split_whitespace();
        let version = words.find(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        Ok(Self {
            name: format!("{name} {}", version.unwrap_or_default()),
            path,
            dialect,
            undecided: Arc::default(),
        })
    }

    /// Asks whether the goal can be true. A model has the values of the `watched` terms too.
    pub(super) fn ask(
        &self,
        terms: &Terms,
        goal: Term,
        watched: &[Term],
        limit: Limit<'_>,
        control: &Control,
    ) -> Result<Answer> {
        if goal == Term::FALSE {
            return Ok(Answer::Unsatisfiable);
        }
        if let Some((relaxed, goal)) = terms.relaxed(goal)
            && !Witnesses::default().satisfy(&relaxed, goal)
        {
            let queries = Query::all(&relaxed, goal, &[]);
            let answer =
                self.ask_queries(&queries, &relaxed, limit.part(RELAXED_PARTS), control)?;
            if matches!(answer, Answer::Unsatisfiable) {
                return Ok(answer);
            }
        }
        self.ask_queries(&Query::all(terms, goal, watched), terms, limit, control)
    }

    /// Each of the queries asks the same.
    pub(super) fn ask_queries(
        &self,
        queries: &[Query],
        terms: &Terms,
        limit: Limit<'_>,
        control: &Control,
    ) -> Result<Answer> {
        let (work, most) = match limit {
            Limit::Until(end) => {
                let racers = queries.iter().map(|query| self.start(query, None));
                let (answer, _) = self.race(racers.collect::<Result<_>>()?, terms, end, control)?;
                return Ok(answer);
            }
            Limit::Work(work, most) => (work, most),
        };
        // A second encoding leaves the floats as hard as they were.
        let tried = if queries.iter().any(|it| it.has_floats) {
            1
        } else {
            queries.len()
        };
        for query in &queries[..tried] {
            let reading = UNITS_PER_PROCESS + UNITS_PER_BYTE * query.text.len() as u64;
            let key = FxBuildHasher.hash_one((&query.text, most));
            if reading > work.left().min(2 * most) || self.undecided().contains(&key) {
                continue;
            }
            work.spend(reading);
            let units = most.min(work.left()).max(1);
            let running = vec![self.start(query, Some(units))?];
            let (answer, used) =
                self.race(running, terms, Instant::now() + LONGEST_QUERY, control)?;
            if !matches!(answer, Answer::Unknown(_)) {
                work.spend(used.unwrap_or(units / 4));
                return Ok(answer);
            }
            work.spend(units);
            if units == most {
                self.undecided().insert(key);
            }
        }
        Ok(Answer::Unknown("the solver used up its share of work"))
    }

    fn undecided(&self) -> MutexGuard<'_, FxHashSet<u64>> {
        self.undecided
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn script(&self, query: &Query) -> String {
        let (options, check, statistics) = match self.dialect {
            Dialect::Z3 => {
                // z3's own plans for integers switch methods by the clock, so their work varies.
                let check = match query.encoding {
                    Encoding::Integers if !query.has_reals => {
                        "(check-sat-using (then simplify propagate-values solve-eqs smt))"
                    }
                    _ => "(check-sat)",
                };
                let options =
                    "(set-option :pp.decimal true)\n(set-option :pp.decimal_precision 30)";
                (options, check, "(get-info :rlimit)")
            }
            Dialect::Cvc5 => (
                "(set-option :produce-models true)\n(set-logic ALL)",
                "(check-sat)",
                "",
            ),
        };
        let values = query.request_for_values();
        format!("{options}\n{}{check}\n{values}\n{statistics}\n", query.text)
    }

    fn start<'a>(&self, query: &'a Query, units: Option<u64>) -> Result<Running<'a>> {
        let writing = || "cannot write a temporary file";
        let input = NamedTempFile::with_suffix(".smt2").context(writing)?;
        let script = self.script(query);
        tracing::trace!(script, "asking the solver");
        std::fs::write(&input, script).context(writing)?;
        let output = tempfile::tempfile().context(writing)?;
        let mut command = Command::new(&self.path);
        match self.dialect {
            Dialect::Z3 => command.args(units.map(|it| format!("rlimit={it}"))),
            Dialect::Cvc5 => command
                .arg("--fp-exp")
                .args(units.map(|it| format!("--rlimit-per={}", it.div_ceil(UNITS_PER_CVC5_STEP)))),
        };
        command
            .arg(input.path())
            .stdin(Stdio::null())
            .stdout(output.try_clone().context(writing)?)
            .stderr(Stdio::null());
        Ok(Running {
            query,
            child: spawn(command).context(|| format!("cannot run {}", self.path.display()))?,
            output,
            _input: input,
        })
    }

    /// Gives the first answer that is not `Unknown`, and its work if the solver tells.
    fn race(
        &self,
        mut racers: Vec<Running<'_>>,
        terms: &Terms,
        end: Instant,
        control: &Control,
    ) -> Result<(Answer, Option<u64>)> {
        let waiting = || format!("cannot wait for {}", self.path.display());
        let (start, mut reason) = (Instant::now(), "the solver gave up");
        while !racers.is_empty() {
            control.check()?;
            if Instant::now() >= end {
                return Ok((Answer::Unknown("the solver ran out of time"), None));
            }
            std::thread::sleep(
                (start.elapsed() / 16).clamp(Duration::from_millis(1), LONGEST_SLEEP),
            );
            for mut racer in std::mem::take(&mut racers) {
                if racer.child.0.try_wait().context(waiting)?.is_some() {
                    let mut output = String::new();
                    racer.output.rewind().context(waiting)?;
                    racer.output.read_to_string(&mut output).context(waiting)?;
                    let Query { encoding, text, .. } = racer.query;
                    let (first_line, elapsed) = (output.lines().next(), start.elapsed());
                    let work = work_in(&output);
                    tracing::debug!(
                        ?encoding,
                        bytes = text.len(),
                        first_line,
                        work,
                        ?elapsed,
                        "the solver answered"
                    );
                    if let Some(answer) = answer_in(&output, racer.query, terms) {
                        return Ok((answer, work));
                    }
                } else if ProcessId::of(&racer.child.0).memory_mb() > MOST_MEMORY_MB {
                    reason = "the solver ran out of memory";
                } else {
                    racers.push(racer);
                }
            }
        }
        Ok((Answer::Unknown(reason), None))
    }
}

/// The verdict must be the first line: after an error z3 goes on, with a part of the query missing.
fn answer_in(output: &str, query: &Query, terms: &Terms) -> Option<Answer> {
    match output.split_once('\n')? {
        ("unsat", _) => Some(Answer::Unsatisfiable),
        ("sat", values) => Model::read(values, query, terms).map(Answer::Satisfiable),
        _ => None,
    }
}

fn work_in(output: &str) -> Option<u64> {
    let (_, count) = output.rsplit_once("(:rlimit ")?;
    count.trim_end().strip_suffix(')')?.parse().ok()
}
