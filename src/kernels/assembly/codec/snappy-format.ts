// The kinds of Snappy element, which are the low two bits of its tag.

/** Bytes that follow the tag. */
export const LITERAL: usize = 0
/** A copy of 4 to 11 bytes, with 3 bits of the offset in the tag and 8 after it. */
export const COPY_1: usize = 1
/** A copy of up to 64 bytes, with a 16-bit offset. */
export const COPY_2: usize = 2
/** The same with a 32-bit offset. */
export const COPY_4: usize = 3

/** For a longer literal, the tag says how many bytes hold its length. */
export const LONGEST_TAG_LITERAL: usize = 60
