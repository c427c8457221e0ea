let mean (a: uint32) (b: uint32) : uint32 = uint32 ((uint64 a + uint64 b) / 2UL)
