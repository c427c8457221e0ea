//! Shares the searching time of a module's members out by need.
//!
//! Each member adds `--time` to the pool, and first gets half of that. The rest goes out in rounds,
//! mostly to the members whose coverage still grows. If none grows, each ends up with `--time`.

use crate::search::Standing;
use std::time::Duration;

pub(super) const ROUNDS: u32 = 2;
/// In a round, a member wants `--time` if its coverage grows, and else one part in this many.
const STAGNANT_DIVISOR: u32 = 4;

pub(super) fn first_share(time: Duration) -> Duration {
    time / 2
}

/// Each member's time in the next round. One without a standing can use no more.
pub(super) fn shares(
    standings: &[Option<Standing>],
    time: Duration,
    pool: Duration,
    rounds_left: u32,
) -> Vec<Duration> {
    let wish = |standing: &Option<Standing>| match standing {
        Some(standing) if standing.is_growing => time,
        Some(_) => time / STAGNANT_DIVISOR,
        None => Duration::ZERO,
    };
    let wishes: Vec<_> = standings.iter().map(wish).collect();
    let wished: Duration = wishes.iter().sum();
    let available = pool / rounds_left;
    if wished <= available {
        return wishes;
    }
    let scale = available.div_duration_f64(wished);
    wishes.into_iter().map(|wish| wish.mul_f64(scale)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(growth: &[Option<bool>], pool: u64) -> Vec<f64> {
        let standings: Vec<_> = growth
            .iter()
            .map(|it| it.map(|is_growing| Standing { is_growing }))
            .collect();
        let shares = shares(
            &standings,
            Duration::from_secs(8),
            Duration::from_secs(pool),
            ROUNDS,
        );
        shares.iter().map(Duration::as_secs_f64).collect()
    }

    #[test]
    fn a_growing_member_gets_most_and_the_pool_is_never_overdrawn() {
        assert_eq!(
            seconds(&[Some(true), Some(false), None], 10),
            [4.0, 1.0, 0.0]
        );
    }

    #[test]
    fn a_stagnant_member_does_not_use_up_what_finished_ones_left() {
        assert_eq!(
            seconds(&[Some(false), None, None, None], 28),
            [2.0, 0.0, 0.0, 0.0]
        );
    }
}
