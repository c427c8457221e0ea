pub fn mean(a: u32, b: u32) -> u32 {
    a.midpoint(b)
}
