use std::fs;

/// Holds lines.
#[derive(Debug)]
pub struct Cart {
    lines: Vec<u32>,
}

impl Cart {
    /// Sums the lines.
    #[inline]
    pub fn total(&self) -> u32 {
        0
    }
}

trait Priced {
    fn price(&self) -> u32;
}

fn load() {}
