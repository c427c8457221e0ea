enum State {
    Closed { failures: u8 },
    Open { retry_at: u64 },
    Probing { successes: u8 },
}

pub fn run(calls: &[(u16, bool)]) -> usize {
    let mut state = State::Closed { failures: 0 };
    let (mut now, mut pause, mut refused) = (0u64, 30u64, 0);
    for &(gap, succeeds) in calls {
        now += gap as u64;
        if matches!(state, State::Open { retry_at } if now >= retry_at) {
            state = State::Probing { successes: 0 };
        }
        state = match state {
            State::Open { retry_at } => {
                refused += 1;
                State::Open { retry_at }
            }
            State::Closed { .. } if succeeds => State::Closed { failures: 0 },
            State::Closed { .. } if gap > 60 => State::Closed { failures: 1 },
            State::Closed { failures: 4 } => State::Open { retry_at: now + pause },
            State::Closed { failures } => State::Closed { failures: failures + 1 },
            State::Probing { .. } if !succeeds => {
                pause = (pause * 2).min(480);
                State::Open { retry_at: now + pause }
            }
            State::Probing { successes: 2 } => {
                pause = 30;
                State::Closed { failures: 0 }
            }
            State::Probing { successes } => State::Probing { successes: successes + 1 },
        };
    }
    refused
}
