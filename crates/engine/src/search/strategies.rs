//! Every stage, mutator and solving strategy of the search, with its name and weight.
//!
//! A strategy's full name is its family's and its own, as in `string.swap`. The log counts tries
//! and finds under that name, and `TWINFUZZ_DISABLE` switches the strategy off by it. Within a
//! family, a row is drawn in proportion to its weight. A row without a weight is chosen by a rule
//! of its own.

use super::random::{Weighted, weighted};
use std::ops::{BitOr, BitOrAssign};
use twinfuzz_base::error::{Error, Result, suggestion};

const DISABLE_VARIABLE: &str = "TWINFUZZ_DISABLE";

/// Declares an enum for each family, and numbers the rows of all of them for `StrategySet`.
macro_rules! strategies {
    ($($(#[$doc:meta])* $family:ident $prefix:literal {
        $($(#[$row_doc:meta])* $row:ident $name:literal $(: $weight:literal)?,)*
    })*) => {
        enum Family { $($family,)* }
        const FAMILY_SIZES: &[usize] = &[$($family::ROWS.len(),)*];
        /// The full names, by id.
        const NAMES: &[&str] = &[$($(concat!($prefix, ".", $name),)*)*];
        $(
            weighted! {
                $(#[$doc])*
                pub enum $family { $($(#[$row_doc])* $row $(: $weight)?,)* }
            }

            impl Strategy for $family {
                #[inline]
                fn id(self) -> usize {
                    self as usize + const { first_id(Family::$family as usize) }
                }
            }
        )*
    };
}

strategies! {
    /// What a fuzzer can do with a turn. The weights are shares of its effort, not of its turns.
    Stage "stage" {
        /// Mutates entries of the corpus at random. Switched off, it only generates new inputs.
        Havoc "havoc": 30,
        /// Havoc that may make long texts and lists, each of which costs a hundred short ones.
        LongHavoc "long-havoc": 4,
        /// For two classes: long havoc, half of whose inputs are new random walks.
        LongSequences "long-sequences": 20,
        /// Tries everything that the comparisons of a new entry suggest (input-to-state).
        Cmplog "cmplog": 15,
        /// Tries every change of one char in the shortest accepted input for each edge.
        NearMisses "near-misses": 15,
        /// Mutates an input, and then repairs the checks that the mutation broke.
        Repair "repair": 2,
        /// Moves the numbers of an input until two computed operands are equal.
        BranchDistance "branch-distance": 2,
        /// Closes in on an unsolved comparison over several rounds. A new one raises its share.
        HillClimb "hill-climb": 2,
        /// Stretches a few inputs to a great length, once in a search.
        LongInputs "long-inputs",
    }

    /// Changes that do not depend on the content of a value.
    ValueMutator "value" {
        /// Generates a whole input, which has no parent.
        Generate "generate",
        /// Generates one part anew.
        Regenerate "regenerate",
        /// Replaces a compound part with one from a splice source.
        Splice "splice",
        FillOption "fill-option",
        ClearOption "clear-option",
        FlipBool "flip-bool",
    }

    /// "Other" is another integer from a splice source. The rows from `Round` on take one.
    IntegerMutator "int" {
        /// Adds or subtracts one.
        Step "step": 3,
        SmallStep "small-step": 2,
        /// Changes a bit or a few bytes, as a fuzzer that knows no types would.
        Bytes "bytes": 2,
        Multiply "multiply": 1,
        /// Multiplies all the integers of the input by one large factor. Their order and ratios
        /// stay, up to an error that a float would lose.
        ScaleAll "scale-all": 1,
        Regenerate "regenerate": 6,
        /// Moves to a multiple of a round number, just below one, or halfway between two.
        Round "round": 1,
        CopyOther "copy-other": 2,
        NearOther "near-other": 1,
        AddOther "add-other": 1,
        /// Moves to a multiple or a simple fraction of the other, or just beside that.
        RatioToOther "ratio-to-other": 1,
    }

    /// "Other" is another float from a splice source.
    FloatMutator "float" {
        /// Moves to the next float up or down.
        Step "step": 1,
        Add "add": 1,
        Multiply "multiply": 1,
        /// Multiplies by a random factor near one.
        Jitter "jitter": 1,
        /// Rounds to some decimal place, or moves halfway between two, where roundings differ.
        Round "round": 2,
        /// Keeps only the first bits. Such a float has few digits, and can be a tie in printing.
        FewBits "few-bits": 2,
        /// Changes a bit or a few bytes, as a fuzzer that knows no types would.
        Bytes "bytes": 1,
        CopyOther "copy-other": 1,
        CombineWithOther "combine-with-other": 1,
        Regenerate "regenerate": 5,
    }

    /// For text and bytes. A symbol is a char or a byte, a word comes from the dictionary, and a
    /// field is a run of letters and digits. The rows above `ReplaceSymbol` work on an empty
    /// string.
    StringMutator "string" {
        InsertSymbol "insert-symbol": 4,
        InsertWord "insert-word": 2,
        BecomeWord "become-word": 1,
        Regenerate "regenerate": 1,
        /// Becomes a copy of a string from a splice source.
        CopyOther "copy-other": 1,
        /// Takes in a run of tokens from a splice source, at a place like the one that it had.
        Recombine "recombine": 4,
        /// Takes its first fields from another argument.
        Relate "relate": 2,
        /// Inserts a few symbols of one alphabet.
        InsertRun "insert-run": 1,
        /// Puts a number in any notation in place of a run of digits, or else anywhere.
        WriteNumeral "write-numeral": 1,
        ReplaceSymbol "replace-symbol": 5,
        /// Changes a symbol's code by one, or flips one of its bits.
        NudgeSymbol "nudge-symbol": 2,
        DeleteSymbol "delete-symbol": 2,
        DeleteRange "delete-range": 2,
        Swap "swap": 1,
        DuplicateRange "duplicate-range": 2,
        ReplaceField "replace-field": 1,
        ReplaceDigits "replace-digits": 1,
        /// Replaces or extends a symbol with others of its alphabet, which keeps a format valid.
        SameAlphabet "same-alphabet": 2,
        /// Puts a rare char in place of the ASCII that some code takes it for.
        Lookalike "lookalike": 1,
        /// Replaces every occurrence of one symbol.
        ReplaceAll "replace-all": 1,
        Truncate "truncate": 2,
        /// Draws many digits or letters anew, which is a new chance at a checksum.
        Redraw "redraw": 2,
        /// Repeats a pair of brackets, so that they nest deeper and stay balanced.
        Nest "nest": 1,
        /// Repeats a piece until the string is long. Only long havoc chooses it.
        Grow "grow",
    }

    /// For lists and sets. A row that does not apply to the list gives way to `MutateElement`. The
    /// rows above `Delete` work on an empty list.
    ListMutator "list" {
        Insert "insert": 5,
        Delete "delete": 2,
        DeleteRange "delete-range": 1,
        Swap "swap": 1,
        DuplicateRange "duplicate-range": 1,
        /// Adds elements until the list is long. It applies only when long havoc chose to grow.
        Grow "grow": 1,
        Sort "sort": 1,
        /// Gives an element the same field as another has, such as the same key or rank.
        CopyField "copy-field": 3,
        /// Appends a shifted copy of some elements: the same history again, later.
        RepeatShifted "repeat-shifted": 1,
        MutateElement "mutate-element": 7,
    }

    /// For a construction with its calls. A new call takes most of its arguments from earlier ones.
    /// A row that does not apply gives way to `Insert`, and then to `MutateConstruction`.
    SequenceMutator "calls" {
        Insert "insert": 8,
        /// Calls another method in place of one, with the same arguments where they fit.
        SwitchMethod "switch-method": 2,
        MutateArguments "mutate-arguments": 9,
        MutateConstruction "mutate-construction": 3,
        /// Gives a call an argument of another.
        ReuseArgument "reuse-argument": 2,
        /// Inserts a call that takes what one returned, such as a handle.
        ReuseResult "reuse-result": 3,
        Delete "delete": 2,
        Move "move": 1,
        /// Repeats a run of calls, often up to a capacity.
        Repeat "repeat": 3,
        /// The same with arguments that count up, so that each call brings another key.
        Fill "fill": 3,
        /// Appends a call of one method for each earlier call, with that one's arguments.
        ReadBack "read-back": 1,
        /// Inserts a call of every method, to show the state.
        CallEach "call-each": 2,
        /// Inserts a run of calls from a splice source.
        Splice "splice": 2,
        /// Inserts a call whose other object is built as the receiver was, or nearly so.
        Mirror "mirror": 2,
    }

    /// The rows above `Delete` work on an empty map.
    MapMutator "map" {
        Insert "insert": 3,
        Delete "delete": 1,
        Swap "swap": 1,
        MutateKey "mutate-key": 3,
        MutateValue "mutate-value": 4,
    }

    /// For an enum's variant with a payload. A row that does not apply regenerates the value.
    VariantMutator "variant" {
        /// Keeps the payload under another variant.
        Switch "switch": 1,
        /// Makes the value a part of a new one, if its type is recursive.
        Wrap "wrap": 1,
        MutatePayload "mutate-payload": 6,
    }

    /// Ways to find a compared operand in the input and put the other one in its place. All that
    /// apply propose their edits, of which a random sample is run.
    Replacement "replace" {
        Integer "integer",
        Float "float",
        /// The operand is the length of a sequence.
        Length "length",
        /// The operand is written in a string, in decimal.
        Numeral "numeral",
        /// The operand is in a string as a char, as bytes in either order, or as a varint.
        Encoded "encoded",
        /// Moves some part by the distance between the operands, or by their ratio.
        Shift "shift",
        /// The operand is the length of a piece between delimiters, or the number of pieces.
        Pieces "pieces",
        /// The operand is a remainder of a numeral, which its last digits move.
        LastDigits "last-digits",
        /// The operand is a product of numbers in the input.
        Factors "factors",
        /// Two strings were compared for equality.
        String "string",
        /// Adds a field that holds the string sought, and keeps the one that was compared.
        AddField "add-field",
        /// A prefix or a suffix was sought.
        Affix "affix",
        Substring "substring",
        /// A regular expression was matched.
        Pattern "pattern",
    }

    /// Ways to bring the distance between two computed operands to zero.
    DistanceSolver "distance" {
        /// Follows a curve by secants and bisection, at several times the cost of a jump.
        RootFinding "root-finding": 1,
        /// Measures a slope with one step, and jumps to where the distance would be zero.
        Linear "linear": 3,
    }
}

const _: () = assert!(NAMES.len() <= u128::BITS as usize, "`StrategySet` is full");

/// A row of one of the tables above.
pub trait Strategy: Weighted {
    /// Its number among the rows of all the families.
    fn id(self) -> usize;
}

const fn first_id(family: usize) -> usize {
    if family == 0 {
        0
    } else {
        first_id(family - 1) + FAMILY_SIZES[family - 1]
    }
}

/// A set of strategies: those that are switched off, or those that had a part in making one input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StrategySet(u128);

impl StrategySet {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub fn of(strategy: impl Strategy) -> Self {
        Self(1 << strategy.id())
    }

    #[inline]
    pub fn contains(self, strategy: impl Strategy) -> bool {
        self.0 & Self::of(strategy).0 != 0
    }

    /// The strategies that `TWINFUZZ_DISABLE` switches off.
    pub fn disabled_by_environment() -> Result<Self> {
        let list = std::env::var_os(DISABLE_VARIABLE).unwrap_or_default();
        Self::parse(&list.to_string_lossy())
    }

    /// Reads a comma-separated list of full names. A family's name stands for all of its rows.
    pub fn parse(list: &str) -> Result<Self> {
        let mut set = Self::EMPTY;
        for word in list
            .split(',')
            .map(str::trim)
            .filter(|word| !word.is_empty())
        {
            let is_named =
                |&id: &usize| NAMES[id] == word || NAMES[id].split('.').next() == Some(word);
            let bits: u128 = (0..NAMES.len()).filter(is_named).map(|id| 1 << id).sum();
            if bits == 0 {
                let hint = suggestion(word, NAMES);
                return Err(Error::Usage(format!(
                    "{DISABLE_VARIABLE}: no strategy is named `{word}`{hint}"
                )));
            }
            set.0 |= bits;
        }
        Ok(set)
    }

    pub fn names(self) -> Vec<&'static str> {
        self.ids().map(|id| NAMES[id]).collect()
    }

    #[inline]
    fn ids(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = self.0.trailing_zeros() as usize;
            self.0 &= self.0.checked_sub(1)?;
            Some(lowest)
        })
    }
}

impl BitOr for StrategySet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for StrategySet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// What can become of an input that a strategy had a part in.
#[derive(Clone, Copy)]
pub enum Event {
    Ran,
    /// The corpus kept it for new coverage.
    Kept,
    /// The sides differed on it, and no bucket explained that at the time.
    Differed,
}

/// How often each `Event` befell the inputs of each strategy.
#[derive(Clone)]
pub struct StrategyCounts([[u64; 3]; NAMES.len()]);

impl Default for StrategyCounts {
    fn default() -> Self {
        Self([[0; 3]; NAMES.len()])
    }
}

impl StrategyCounts {
    #[inline]
    pub fn credit(&mut self, strategies: StrategySet, event: Event) {
        for id in strategies.ids() {
            self.0[id][event as usize] += 1;
        }
    }

    /// Logs the sums of `all`, with a line for each strategy that was tried.
    pub fn log_sums<'a>(all: impl Iterator<Item = &'a Self> + Clone) {
        for (id, &strategy) in NAMES.iter().enumerate() {
            let sum = |event: usize| all.clone().map(|it| it.0[id][event]).sum::<u64>();
            let [tries, kept, differences] = [0, 1, 2].map(sum);
            if tries > 0 {
                tracing::debug!(strategy, tries, kept, differences, "strategy counts");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_stands_for_one_strategy() {
        for &name in NAMES {
            assert_eq!(StrategySet::parse(name).unwrap().names(), [name]);
        }
        let set = StrategySet::parse("list.swap, distance,").unwrap();
        assert_eq!(
            set.names(),
            ["list.swap", "distance.root-finding", "distance.linear"]
        );
        assert!(set.contains(ListMutator::Swap) && !set.contains(MapMutator::Swap));
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_nearest_one() {
        let Err(Error::Usage(message)) = StrategySet::parse("int.step,stage.cmplgo") else {
            panic!("the name was accepted");
        };
        assert_eq!(
            message,
            "TWINFUZZ_DISABLE: no strategy is named `stage.cmplgo`; did you mean `stage.cmplog`?"
        );
    }

    #[test]
    fn an_input_counts_for_each_strategy_that_made_it() {
        let havoc = StrategySet::of(Stage::Havoc);
        let mut counts = StrategyCounts::default();
        counts.credit(havoc | StrategySet::of(MapMutator::Swap), Event::Kept);
        counts.credit(havoc, Event::Kept);
        let kept = [Stage::Havoc.id(), MapMutator::Swap.id(), Stage::Cmplog.id()]
            .map(|id| counts.0[id][Event::Kept as usize]);
        assert_eq!(kept, [2, 1, 0]);
    }
}
