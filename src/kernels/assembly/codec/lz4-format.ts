// An LZ4 token holds the count of literals in its high four bits, and the match's length in its low four.

/** Four bits with this value are continued by bytes, which add up until one is not 255. */
export const CONTINUED: usize = 15
/** A match's length is stored less this. */
export const SHORTEST_MATCH: usize = 4
