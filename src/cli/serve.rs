//! The hidden command behind the cargo-fuzz client and the library.
//!
//! It builds one pair, and then answers requests on stdin with messages on stdout, as
//! `twinfuzz_client::message` frames them. A `gate::Session` does the work.

use super::{exit, output};
use crate::languages::LANGUAGES;
use crate::report::{self, StyledText, visible};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};
use twinfuzz_client::message::{Message, PROTOCOL};
use twinfuzz_engine::gate::{self, InputStatus, InputVerdict, SearchEvent, Session};
use twinfuzz_engine::pair;
use twinfuzz_value::Value;

pub use twinfuzz_client::message::COMMAND;

/// 2^32 divided by the golden ratio. Multiplying by it spreads features over the upper bits.
const FIBONACCI_HASH: u32 = 0x9e37_79b1;

/// `words` are the client's protocol, `--`, and the words that select a pair. An error is the
/// client's to show.
pub fn run(words: &[String]) -> u8 {
    let Err(error) = serve(words) else {
        return exit::SUCCESS;
    };
    let _ = send(&Message::new(
        "error",
        &[visible(&error.to_string()).as_bytes()],
    ));
    exit::code_of_error(&error)
}

fn send(message: &Message) -> Result<()> {
    message
        .write(&mut io::stdout().lock())
        .context(|| "cannot answer the client")
}

fn serve(words: &[String]) -> Result<()> {
    let Some(words) = words.strip_prefix(&[PROTOCOL.to_owned(), "--".to_owned()]) else {
        return Err(Error::Usage(
            "the client is of another version than this twinfuzz. Update the library; or delete \
             fuzz/twinfuzz/ and run `twinfuzz init PAIR`, which writes it again"
                .into(),
        ));
    };
    // Building may take long, so its steps are shown. Later steps would only clutter the client's
    // output.
    let opening = Arc::new(AtomicBool::new(true));
    let is_opening = opening.clone();
    let observer = move |progress| {
        if let Progress::Step(step) = progress
            && is_opening.load(Ordering::Relaxed)
        {
            output::warn(&StyledText::of(&format!("twinfuzz: {step}")));
        }
    };
    let control = Control {
        observer: Arc::new(observer),
        ..Control::default()
    };
    let context = gate::build_context(&LANGUAGES, None, &control)?;
    let pair = match &pair::select(words, &context)?.recipes[..] {
        [recipe] => recipe.build(&context)?,
        recipes => {
            let names: Vec<_> = recipes.iter().map(|recipe| &*recipe.name).collect();
            return Err(Error::Usage(format!(
                "name one pair of these: {}",
                names.join(", ")
            )));
        }
    };
    let mut session = Session::new(&pair, &context)?;
    opening.store(false, Ordering::Relaxed);
    send(&Message::new("ready", &[]))?;
    while let Ok(request) = Message::read(&mut io::stdin().lock()) {
        send(&answer(&mut session, &pair.name, &request)?)?;
    }
    Ok(())
}

fn answer(session: &mut Session<'_>, pair: &str, request: &Message) -> Result<Message> {
    let input = request.part(0);
    Ok(match &*request.word {
        "compare" => verdict_message(pair, &session.compare(input)?),
        "shrink" => optional_verdict(pair, session.shrink(input)?),
        "generate" => inputs_message(&[session.generate(number(request, 0).unwrap_or_default())]),
        "simpler" => inputs_message(&session.simpler(input)?),
        "start" => optional_verdict(pair, start_search(session, pair, request)?),
        "next" => match session.next_event()? {
            SearchEvent::Input(verdict) => verdict_message(pair, &verdict),
            SearchEvent::Nothing => optional_verdict(pair, None),
            SearchEvent::Spent => Message::new("spent", &[]),
            SearchEvent::Exhaustive => {
                let text = format!(
                    "twinfuzz: every input of {pair} has been tried, and none showed a difference"
                );
                Message::new("exhaustive", &[b"", visible(&text).as_bytes()])
            }
        },
        word => {
            return Err(Error::Usage(format!(
                "the client asked for `{word}`, which this twinfuzz does not know"
            )));
        }
    })
}

fn number(request: &Message, part: usize) -> Option<u64> {
    request.text(part).parse().ok()
}

/// The request has libFuzzer's `-seed`, `-runs` and `-max_total_time`.
fn start_search(
    session: &mut Session<'_>,
    pair: &str,
    request: &Message,
) -> Result<Option<InputVerdict>> {
    // To libFuzzer, a seed or a time of 0 means none.
    let seed = match number(request, 0) {
        None | Some(0) => fastrand::u32(1..).into(),
        Some(seed) => seed,
    };
    let seconds = match number(request, 2) {
        None | Some(0) => u32::MAX.into(),
        Some(seconds) => seconds.min(u32::MAX.into()),
    };
    output::warn(&StyledText::of(&format!(
        "twinfuzz: searching {pair} with -seed={seed}"
    )));
    // libFuzzer stops only in the second after its time, and the search must last until then.
    session.start(seed, number(request, 1), Duration::from_secs(seconds + 1))
}

fn inputs_message(inputs: &[Value]) -> Message {
    let parts = inputs.iter().map(|input| input.to_json().into_bytes());
    Message {
        word: "inputs".into(),
        parts: parts.collect(),
    }
}

fn optional_verdict(pair: &str, verdict: Option<InputVerdict>) -> Message {
    match verdict {
        Some(verdict) => verdict_message(pair, &verdict),
        None => Message::new("nothing", &[]),
    }
}

/// Its parts are the input, the verdict in words, and a 16-bit hash of each coverage feature, for
/// libFuzzer's counters.
fn verdict_message(pair: &str, verdict: &InputVerdict) -> Message {
    let word = match verdict.status {
        InputStatus::Confirmed => "differ",
        InputStatus::Agreed => "agreed",
        InputStatus::Deviation | InputStatus::Rounding => "excused",
        InputStatus::OutOfDomain => "out-of-domain",
        InputStatus::Exhausted => "exhausted",
        InputStatus::Flaky => "flaky",
        InputStatus::NoModel | InputStatus::Unusable => "unreadable",
    };
    let input = verdict
        .evidence
        .as_ref()
        .map(|evidence| evidence.input.to_json())
        .unwrap_or_default();
    let hashes = verdict
        .features
        .iter()
        .map(|feature| (feature.0.wrapping_mul(FIBONACCI_HASH) >> 16) as u16);
    let features: Vec<u8> = hashes.flat_map(u16::to_le_bytes).collect();
    Message::new(
        word,
        &[
            input.as_bytes(),
            report::input_verdict(pair, verdict).as_bytes(),
            &features,
        ],
    )
}
