use std::collections::{BTreeMap, VecDeque};

#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    pub buy: bool,
    pub price: u32,
    pub lots: u32,
}

pub fn run(orders: &[Order]) -> Result<Vec<(usize, usize, u32)>, String> {
    let mut books: [BTreeMap<u32, VecDeque<(usize, u32)>>; 2] = Default::default();
    let mut trades = Vec::new();
    for (number, order) in orders.iter().enumerate() {
        if !(1..=10_000).contains(&order.lots) || order.price < 100 || order.price % 25 != 0 {
            return Err("bad order".into());
        }
        let (mut left, opposite) = (order.lots, &mut books[!order.buy as usize]);
        while left > 0 {
            let best = if order.buy { opposite.first_entry() } else { opposite.last_entry() };
            let Some(mut level) = best else { break };
            if if order.buy { *level.key() > order.price } else { *level.key() < order.price } {
                break;
            }
            let (resting, lots) = level.get_mut().pop_front().unwrap();
            let traded = left.min(lots);
            trades.push((resting, number, traded));
            left -= traded;
            if lots > traded {
                level.get_mut().push_back((resting, lots - traded));
            }
            if level.get().is_empty() {
                level.remove();
            }
        }
        if left > 0 {
            books[order.buy as usize].entry(order.price).or_default().push_back((number, left));
        }
    }
    Ok(trades)
}
