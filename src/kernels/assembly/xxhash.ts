// XXH64 with a seed of 0: the hash of Bloom filters, and zstd's content checksum.

const PRIME_1: u64 = 0x9e3779b185ebca87
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f
const PRIME_3: u64 = 0x165667b19e3779f9
const PRIME_4: u64 = 0x85ebca77c2b2ae63
const PRIME_5: u64 = 0x27d4eb2f165667c5
const STRIPE: usize = 32

/** @inline */
function round(accumulator: u64, lane: u64): u64 {
  return rotl<u64>(accumulator + lane * PRIME_2, 31) * PRIME_1
}

function merge(hash: u64, accumulator: u64): u64 {
  return (hash ^ round(0, accumulator)) * PRIME_1 + PRIME_4
}

/** Hashes one or more whole stripes. */
function hashStripes(pointer: usize, end: usize): u64 {
  let a = PRIME_1 + PRIME_2
  let b = PRIME_2
  let c: u64 = 0
  let d = 0 - PRIME_1
  for (; pointer < end; pointer += STRIPE) {
    a = round(a, load<u64>(pointer))
    b = round(b, load<u64>(pointer, 8))
    c = round(c, load<u64>(pointer, 16))
    d = round(d, load<u64>(pointer, 24))
  }
  const hash = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18)
  return merge(merge(merge(merge(hash, a), b), c), d)
}

/** The XXH64 of `length` bytes. */
export function xxh64(pointer: usize, length: usize): u64 {
  const end = pointer + length
  let at = end - (length % STRIPE)
  let hash = (length >= STRIPE ? hashStripes(pointer, at) : PRIME_5) + u64(length)
  for (; at + 8 <= end; at += 8) hash = rotl<u64>(hash ^ round(0, load<u64>(at)), 27) * PRIME_1 + PRIME_4
  if (at + 4 <= end) {
    hash = rotl<u64>(hash ^ (u64(load<u32>(at)) * PRIME_1), 23) * PRIME_2 + PRIME_3
    at += 4
  }
  for (; at < end; at++) hash = rotl<u64>(hash ^ (u64(load<u8>(at)) * PRIME_5), 11) * PRIME_1
  hash = (hash ^ (hash >> 33)) * PRIME_2
  hash = (hash ^ (hash >> 29)) * PRIME_3
  return hash ^ (hash >> 32)
}
