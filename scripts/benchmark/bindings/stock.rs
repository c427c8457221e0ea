//! Lets `machines.py` call the port of a stock.

mod stock;
use stock::Stock;

#[no_mangle]
extern "C" fn new() -> Box<Stock> {
    Box::default()
}

#[no_mangle]
extern "C" fn receive(stock: &mut Stock, sku: u16, units: u16) {
    stock.receive(sku, units);
}

/// `lines` must point to `count` lines. The result is 1 if they were shipped.
#[no_mangle]
unsafe extern "C" fn ship(stock: &mut Stock, lines: *const [u16; 2], count: u32) -> i64 {
    let lines = Vec::from_iter((0..count as usize).map(|at| (*lines.add(at)).into()));
    stock.ship(&lines).is_ok().into()
}

#[no_mangle]
extern "C" fn on_hand(stock: &Stock, sku: u16) -> u64 {
    stock.on_hand(sku)
}
