//! No text makes the reader of solver output panic, hang, or give an input outside the domain.
#![no_main]

use arbitrary::Arbitrary;
use twinfuzz_fuzz::{DOMAIN, check_input};
use twinfuzz_solver::{Reader, Reading};

/// With `|` between them.
const WORDS: &str = "sat\n|unsat\n|(|)|((|))|[|]|, | = | := | -> | |\n|\"|{ | }|(define-fun | () Int |(let ((a |\
    (lambda ((i Int)) |(ite |(= i |(store |((as const A) |(select |(seq.++ |(seq.unit |(cons |nil|(some |none|(- |(/ |\
    (* |(^ |(div |(or |(root-obj |(fp #b0 |#b01|#xff|(_ bv7 8)|(bvadd |((_ extract 3 1) |Store(|K(Int, |Lambda(i, |If(|\
    else|Def(|[assign] |`grind` failed\n|Found a counter-example!\n|consider the following assignment:\n|x|y|xs|xs_len|\
    rate|single|label|amount|data|coupon|pair|seen|prices|order|tree|Neg|Node|gold|true|len[xs]|elem[xs][1]|order.qty";

#[derive(Arbitrary, Debug)]
enum Piece {
    Word(u8),
    Number(i8),
    Char(char),
}

#[derive(Arbitrary, Debug)]
struct Output<'a> {
    scaled: bool,
    pieces: Vec<Piece>,
    rest: &'a [u8],
}

libfuzzer_sys::fuzz_target!(|output: Output| {
    let spelt = output.pieces.iter().map(|piece| match piece {
        Piece::Word(index) => WORDS
            .split('|')
            .cycle()
            .nth(usize::from(*index))
            .unwrap_or_default()
            .to_owned(),
        Piece::Number(number) => number.to_string(),
        Piece::Char(letter) => letter.to_string(),
    });
    let bytes = [spelt.collect::<String>().as_bytes(), output.rest].concat();
    let scale = output.scaled.then(|| 1000.into());
    let reader = Reader {
        domain: &DOMAIN,
        scale: scale.as_ref(),
        variables: &[],
    };
    for entry in reader.read("output", &bytes[..]).unwrap_or_default() {
        if let Reading::Input(candidate) = entry.reading {
            candidate
                .neighbours
                .iter()
                .chain([&candidate.input])
                .for_each(check_input);
        }
    }
});
