//! The library, through its public items alone.

use crate::support::{Project, Run, repository};
use proptest::test_runner::{TestError, TestRunner};
use quickcheck::{Arbitrary, Gen, QuickCheck};
use std::collections::BTreeMap;
use std::sync::LazyLock;
use twinfuzz::{Input, Pair, Status};

const FILES: [(&str, &str); 4] = [
    ("harnesses/total/pair.toml", "format = 1\nupstream = 'up.py:total'\nport = 'port.rs:total'\n"),
    ("harnesses/total/up.py", "def total(xs: list[int]) -> int:\n    return sum(xs)\n"),
    ("harnesses/total/port.rs", "pub fn total(xs: Vec<u16>) -> u64 {\n    xs.iter().take(2).map(|&x| u64::from(x)).sum()\n}\n"),
    (
        "echo.rs",
        "pub enum Step { Stop, Move(i8, i8), Say { text: String } }
         pub fn echo(rate: f64, nested: Option<Option<u128>>, grid: std::collections::BTreeMap<(u8, u8), Step>) -> String {
             format!(\"{rate} {nested:?} {}\", grid.len())
         }",
    ),
];

static TOTAL: LazyLock<Pair> = LazyLock::new(|| Pair::open("total").unwrap());

/// The library works in the current folder and environment, so the test runs again in a process that has its own.
fn in_project(test: impl FnOnce()) {
    if std::env::var_os("IN_SCRATCH_PROJECT").is_some() {
        return test();
    }
    let (project, thread) = (Project::new(&FILES), std::thread::current());
    let mut again = project.program(std::env::current_exe().unwrap());
    again
        .args(["--exact", thread.name().unwrap()])
        .env("IN_SCRATCH_PROJECT", "1")
        .env_remove("TWINFUZZ");
    Run::of(&mut again).exits(0).says("1 passed");
}

#[test]
fn any_serializable_value_is_an_input() {
    #[derive(serde::Serialize)]
    enum Step {
        Stop,
        Move(i8, i8),
        Say { text: &'static str },
    }
    in_project(|| {
        let echo = Pair::between("echo.rs:echo", "echo.rs:echo").unwrap();
        let grid = BTreeMap::from([
            ((0, 0), Step::Stop),
            ((0, 1), Step::Move(1, -1)),
            ((2, 2), Step::Say { text: "\"" }),
        ]);
        let shown = |rate: f64, nested: Option<Option<u128>>| {
            echo.compare(&(rate, nested, &grid)).unwrap().to_string()
        };
        assert!(shown(f64::NAN, Some(None)).contains("NaN Some(None) 3"));
        assert!(
            shown(-0.0, Some(Some(u128::MAX))).contains(&format!("-0 Some(Some({})) 3", u128::MAX))
        );

        assert_eq!(
            TOTAL.compare(&vec![1, 2, 3]).unwrap().status,
            Status::Differ
        );
        assert_eq!(TOTAL.compare(&[1]).unwrap().status, Status::Agreed);
        assert_eq!(
            TOTAL
                .compare(&serde_json::json!({"xs": [-1]}))
                .unwrap()
                .status,
            Status::OutOfDomain
        );
        assert!(
            TOTAL
                .compare("text")
                .unwrap_err()
                .to_string()
                .contains("expected a list")
        );
    });
}

#[test]
fn proptest_shrinks_inputs_of_the_domain_and_of_the_user() {
    fn smallest<T: std::fmt::Debug>(result: Result<(), TestError<T>>) -> String {
        let Err(TestError::Fail(reason, input)) = result else {
            panic!("{result:?}")
        };
        assert!(reason.message().contains("upstream returns"), "{reason}");
        format!("{input:?}")
    }
    in_project(|| {
        let generated = TestRunner::deterministic().run(&TOTAL.strategy(), |input| {
            TOTAL.assert_agrees(&input);
            Ok(())
        });
        assert_eq!(smallest(generated), r#"{"xs":[0,0,1]}"#);
        let own =
            TestRunner::deterministic().run(&proptest::collection::vec(0..3_u8, 0..4), |xs| {
                TOTAL.assert_agrees(&xs);
                Ok(())
            });
        assert_eq!(smallest(own), "[0, 0, 1]");
    });
}

#[test]
fn quickcheck_shrinks_inputs_of_the_domain() {
    #[derive(Clone, Debug)]
    struct Case(Input);
    impl Arbitrary for Case {
        fn arbitrary(source: &mut Gen) -> Self {
            Case(TOTAL.arbitrary(source))
        }

        fn shrink(&self) -> Box<dyn Iterator<Item = Self>> {
            Box::new(TOTAL.shrink(&self.0).map(Case))
        }
    }
    in_project(|| {
        let agrees: fn(Case) -> bool =
            |case| TOTAL.compare(&case.0).unwrap().status == Status::Agreed;
        let failure = QuickCheck::new().tests(1000).quicktest(agrees).unwrap_err();
        assert!(format!("{failure:?}").contains("[0,0,1]"), "{failure:?}");
    });
}

#[test]
fn without_default_features_it_needs_only_serde() {
    let mut tree = std::process::Command::new(env!("CARGO"));
    tree.current_dir(repository())
        .args("tree --locked --no-default-features -e normal --depth 2 --prefix depth".split(' '));
    let run = Run::of(&mut tree).exits(0);
    let packages: Vec<_> = run
        .stdout
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    let expected = ["0twinfuzz", "1twinfuzz-client", "2serde", "2serde_json"];
    assert_eq!(packages, expected);
}
