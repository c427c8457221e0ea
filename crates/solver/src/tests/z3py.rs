//! Models as z3py prints them.

use super::transcript;
use insta::assert_snapshot;

#[test]
fn scalars_and_datatypes() {
    assert_snapshot!(transcript(&[
        "sat [label = \"a\", b\"c\n\", x = -1]",
        "counterexample\n[order = mk-order(-1, gold),\n pair = pair(1, True)]",
        "Model: [rate = -1.5*(2**-2), gain = +oo, u = U!val!0]",
        "[rate = -oo, gain = -0.0, single = NaN]",
        r#"[label = "\u{}\u{e9}\n"]"#,
        "[field[order.qty] = Def(2), field[coupon] = Missing]",
        "proved",
    ]));
}

#[test]
fn arrays_and_functions() {
    assert_snapshot!(transcript(&[
        "[xs = Lambda(i, If(And(i >= 0, Not(2 <= i)), 10 + -4*i, i/2)), xs_len = 4]",
        "[xs = [1 -> 5, else -> Var(0) + 1], len[xs] = 3]",
        "[seen = Store(K(Int, False), 3, True), xs = Empty(Seq(Int))]",
        "[elem[xs][2] = 7]",
        "[xs = [1 -> 5], xs_len = 2]",
    ]));
}
