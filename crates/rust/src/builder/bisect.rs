//! Finds what breaks a build by building without some of the suspects, whatever the compiler's
//! errors point at.
//!
//! It searches for the shortest prefix of the suspects whose removal cures the build. With
//! `a b c d`, if removing `a b` does not and removing `a b c` does, the culprit is `c`. Other
//! culprits may be among `a b`, and the next round finds those.

use twinfuzz_base::error::Result;

/// Returns the index of the culprit, or `None` if even removing all suspects is no cure. Each call
/// of `is_cured_without` is one build.
pub fn first_cure<T>(
    suspects: &[T],
    mut is_cured_without: impl FnMut(&[T]) -> Result<bool>,
) -> Result<Option<usize>> {
    if suspects.is_empty() || !is_cured_without(suspects)? {
        return Ok(None);
    }
    let mut too_few = 0;
    let mut enough = suspects.len();
    while too_few + 1 < enough {
        let middle = too_few.midpoint(enough);
        if is_cured_without(&suspects[..middle])? {
            enough = middle;
        } else {
            too_few = middle;
        }
    }
    Ok(Some(enough - 1))
}

#[cfg(test)]
mod tests {
    use super::first_cure;

    #[test]
    fn it_finds_any_culprit_in_few_builds() {
        let suspects: Vec<_> = (0..100).collect();
        for culprit in 0..=100 {
            let mut builds = 0;
            let found = first_cure(&suspects, |withheld| {
                builds += 1;
                Ok(withheld.contains(&culprit))
            });
            assert_eq!(found.unwrap(), (culprit < 100).then_some(culprit));
            assert!(builds <= 8);
        }
    }
}
