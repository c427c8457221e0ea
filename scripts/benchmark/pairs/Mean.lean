def mean (a b : UInt32) : UInt32 := ((a.toUInt64 + b.toUInt64) / 2).toUInt32
