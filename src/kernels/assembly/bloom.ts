// Split-block Bloom filters: a hash picks one block of eight 32-bit words, and one bit in each word.
import { xxh64 } from './xxhash'

/** The specification's odd multipliers, one for each word. */
const SALTS = memory.data<u32>([
  0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
])

/** Which of `blockCount` blocks a hash belongs to. @inline */
export function blockIndex(hash: u64, blockCount: u32): u32 {
  return u32(((hash >> 32) * blockCount) >> 32)
}

/** The bit that a hash sets in word `word` of its block. @inline */
export function wordMask(hash: u64, word: u32): u32 {
  return 1 << ((u32(hash) * load<u32>(SALTS + (word << 2))) >> 27)
}

/** Which of `blockCount` blocks would hold a PLAIN value without its length prefix. */
export function bloomBlockOf(value: usize, length: u32, blockCount: u32): u32 {
  return blockIndex(xxh64(value, length), blockCount)
}

/** Whether the value may be in `block`, which is the one that `bloomBlockOf` names. */
export function bloomBlockHas(block: usize, value: usize, length: u32): bool {
  const hash = xxh64(value, length)
  for (let word: u32 = 0; word < 8; word++) if (!(load<u32>(block + (word << 2)) & wordMask(hash, word))) return false
  return true
}
