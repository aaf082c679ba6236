const std = @import("std");

/// Holds lines.
pub const Cart = struct {
    size: u8,

    /// Sums the lines.
    pub fn total(self: Cart) u8 {
        return self.size;
    }
};

fn load() void {}
