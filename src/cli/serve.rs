//! The hidden command behind the cargo-fuzz client and the library.

use super::output;
use crate::languages::LANGUAGES;
use crate::report;
use crate::report::{Sheet, visible};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use twinfuzz_base::control::{Control, Progress};
use twinfuzz_base::error::{Context, Error, Result};
pub use twinfuzz_client::message::COMMAND;
use twinfuzz_client::message::{Message, PROTOCOL};
use twinfuzz_engine::gate;
use twinfuzz_engine::gate::{Judged, News, Session, Status};
use twinfuzz_engine::pair;
use twinfuzz_value::Value;

/// `words` are the client's protocol, `--`, and the words that select a pair. An error is the client's to show.
pub fn run(words: &[String]) -> u8 {
    let Err(error) = serve(words) else { return 0 };
    let _ = send(&Message::new(
        "error",
        &[visible(&error.to_string()).as_bytes()],
    ));
    super::exit_code(&error)
}

fn send(message: &Message) -> Result<()> {
    message
        .write(&mut io::stdout().lock())
        .context(|| "cannot answer the client")
}

fn serve(words: &[String]) -> Result<()> {
    let Some(words) = words.strip_prefix(&[PROTOCOL.to_owned(), "--".to_owned()]) else {
        return Err(Error::Usage(
            "the client is of another version than this twinfuzz. Update the library; or delete fuzz/twinfuzz/ and \
             run `twinfuzz init PAIR`, which writes it again"
                .into(),
        ));
    };
    let opening = Arc::new(AtomicBool::new(true));
    let is_opening = opening.clone();
    let observer = move |progress| {
        if let Progress::Step(step) = progress
            && is_opening.load(Ordering::Relaxed)
        {
            output::warn(&Sheet::of(&format!("twinfuzz: {step}")));
        }
    };
    let context = gate::build_context(
        &LANGUAGES,
        None,
        &Control {
            observer: Arc::new(observer),
            ..Control::default()
        },
    )?;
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
    let number = |index| request.text(index).parse::<u64>().ok();
    let any = |judged: Option<Judged>| {
        judged.map_or(Message::new("nothing", &[]), |judged| {
            verdict(pair, &judged)
        })
    };
    let inputs = |inputs: &[Value]| Message {
        word: "inputs".into(),
        parts: inputs
            .iter()
            .map(|input| input.to_json().into_bytes())
            .collect(),
    };
    Ok(match &*request.word {
        "compare" => verdict(pair, &session.compare(request.part(0))?),
        "shrink" => any(session.shrink(request.part(0))?),
        "generate" => inputs(&[session.generate(number(0).unwrap_or_default())]),
        "simpler" => inputs(&session.simpler(request.part(0))?),
        // libFuzzer takes a seed or a time of 0 for none, and stops in the second after its time.
        "start" => {
            let seed = number(0)
                .filter(|&seed| seed != 0)
                .unwrap_or_else(|| fastrand::u32(1..).into());
            output::warn(&Sheet::of(&format!(
                "twinfuzz: searching {pair} with -seed={seed}"
            )));
            let seconds = number(2)
                .filter(|&seconds| seconds != 0)
                .unwrap_or(u64::MAX)
                .min(u32::MAX.into());
            any(session.start(seed, number(1), Duration::from_secs(seconds + 1))?)
        }
        "next" => match session.news()? {
            News::Input(judged) => verdict(pair, &judged),
            News::Nothing => any(None),
            News::Spent => Message::new("spent", &[]),
            News::Exhaustive => {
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

/// The input, the verdict in words, and a 16-bit hash of each feature, for libFuzzer's counters.
fn verdict(pair: &str, judged: &Judged) -> Message {
    let word = match judged.status {
        Status::Confirmed => "differ",
        Status::Agreed => "agreed",
        Status::Deviation | Status::Rounding => "excused",
        Status::OutOfDomain => "out-of-domain",
        Status::Exhausted => "exhausted",
        Status::Flaky => "flaky",
        Status::NoModel | Status::Unusable => "unreadable",
    };
    let input = judged
        .evidence
        .as_ref()
        .map(|evidence| evidence.input.to_json())
        .unwrap_or_default();
    let hashes = judged
        .features
        .iter()
        .map(|feature| (feature.0.wrapping_mul(0x9e37_79b1) >> 16) as u16);
    let features: Vec<u8> = hashes.flat_map(u16::to_le_bytes).collect();
    Message::new(
        word,
        &[
            input.as_bytes(),
            report::judged(pair, judged).as_bytes(),
            &features,
        ],
    )
}
