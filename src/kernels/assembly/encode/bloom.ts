// Building split-block Bloom filters.
import { blockIndex, wordMask } from '../bloom'
import { xxh64 } from '../xxhash'
import { addressOf, lengthOf, strideOf } from './values'

/** Writes the 64-bit hash of each stored value. */
export function hashValues(values: usize, width: usize, count: usize, hashes: usize): void {
  for (let i: usize = 0; i < count; i++) {
    const value = values + i * strideOf(width)
    store<u64>(hashes + (i << 3), xxh64(addressOf(value, width), lengthOf(value, width)))
  }
}

/** Sets the bits of `count` hashes in a filter of `blockCount` blocks. */
export function bloomInsert(filter: usize, blockCount: u32, hashes: usize, count: usize): void {
  for (let i: usize = 0; i < count; i++) {
    const hash = load<u64>(hashes + (i << 3))
    const block = filter + (blockIndex(hash, blockCount) << 5)
    for (let word: u32 = 0; word < 8; word++) {
      store<u32>(block + (word << 2), load<u32>(block + (word << 2)) | wordMask(hash, word))
    }
  }
}
