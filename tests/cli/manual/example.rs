use std::sync::LazyLock;
use twinfuzz::Pair;

static HALF: LazyLock<Pair> = LazyLock::new(|| Pair::open("half").unwrap());

proptest::proptest! {
    #[test]
    fn agrees_on_its_domain(input in HALF.strategy()) {
        HALF.assert_agrees(&input);
    }

    #[test]
    fn agrees_on_small_numbers(x in 0..1000) {
        HALF.assert_agrees(&x);
    }
}
