// Finds the distinct values of an array, by their bytes, and numbers them in order of first appearance.
//
// The table is open-addressed, and a slot holds an entry's index plus one, or 0. It starts small and is rebuilt larger
// as it fills, so that few distinct values stay in the cache.
import { addressOf, commonPrefix, leadingBytes, lengthOf, strideOf } from './values'

const GOLDEN_RATIO: u64 = 0x9e3779b97f4a7c15
const FIRST_BITS: u32 = 10
/** Up to this size a table is kept an eighth full, since a collision costs more than a cache miss. Then, half full. */
const SPARSE_BITS: u32 = 17
/** Past this many collisions for each value, the values are a pattern that the multiplier suits badly. */
const MOST_COLLISIONS: usize = 4

/** The base-2 logarithm of the most slots that `count` values need. The caller provides 4 bytes for each slot. */
export function dictionaryTableBits(count: u32): u32 {
  return 33 - clz<u32>(count)
}

/** @inline */
function capacityOf(bits: u32, mostBits: u32): u32 {
  return u32(1) << (bits > SPARSE_BITS || bits === mostBits ? bits - 1 : bits - 3)
}

/** @inline */
function homeOf(key: u64, multiplier: u64, bits: u32): usize {
  return usize((key * multiplier) >> u64(64 - bits)) << 2
}

function rebuild<T>(table: usize, bits: u32, multiplier: u64, keys: usize, size: u32): void {
  const mask = usize(4 << bits) - 1
  memory.fill(table, 0, mask + 1)
  for (let index: u32 = 0; index < size; index++) {
    let slot = homeOf(u64(load<T>(keys + index * sizeof<T>())), multiplier, bits)
    while (load<u32>(table + slot) !== 0) slot = (slot + 4) & mask
    store<u32>(table + slot, index + 1)
  }
}

/** Each word is mixed twice, or under any multiplier the next could cancel a difference in its top bit. @inline */
function hashBytes(value: usize, width: usize, multiplier: u64): u64 {
  const address = addressOf(value, width)
  const length = lengthOf(value, width)
  let hash = u64(length) * multiplier
  for (let at: usize = 0; at < length; at += 8) {
    const word = leadingBytes(address + at, length - at) * multiplier
    hash = rotl<u64>(hash, 29) * multiplier + (word ^ (word >> 32)) * multiplier
  }
  return hash
}

function rehash(entries: usize, width: usize, size: u32, multiplier: u64, keys: usize): void {
  for (let index: u32 = 0; index < size; index++) {
    store<u64>(keys + (index << 3), hashBytes(entries + index * strideOf(width), width, multiplier))
  }
}

/** @inline */
function isSame(a: usize, b: usize, width: usize): bool {
  const length = lengthOf(a, width)
  return length === lengthOf(b, width) && commonPrefix(addressOf(a, width), addressOf(b, width), length) === length
}

/** `keys` holds a `T` for each entry. If `Inline` is `bool`, that is the value itself; otherwise it is a hash. */
function build<T, Inline>(
  values: usize,
  width: usize,
  count: u32,
  table: usize,
  keys: usize,
  entries: usize,
  indices: usize,
): i32 {
  const stride = isBoolean<Inline>() ? sizeof<T>() : strideOf(width)
  const mostBits = dictionaryTableBits(count)
  let bits = min(FIRST_BITS, mostBits)
  let multiplier = GOLDEN_RATIO
  let size: u32 = 0
  let i: usize = 0
  while (i < count) {
    rebuild<T>(table, bits, multiplier, keys, size)
    const mask = usize(4 << bits) - 1
    const capacity = capacityOf(bits, mostBits)
    // The allowance grows by `MOST_COLLISIONS` for each value, and starts at about what a rebuild costs.
    let collisions = i * MOST_COLLISIONS
    for (; i < count && size < capacity && collisions <= i * MOST_COLLISIONS + mask; i++) {
      const value = values + i * stride
      const key = isBoolean<Inline>() ? u64(load<T>(value)) : hashBytes(value, width, multiplier)
      let slot = homeOf(key, multiplier, bits)
      let found = load<u32>(table + slot)
      while (found !== 0) {
        if (u64(load<T>(keys + (found - 1) * sizeof<T>())) === key) {
          if (isBoolean<Inline>() || isSame(value, entries + (found - 1) * stride, width)) break
        }
        collisions++
        slot = (slot + 4) & mask
        found = load<u32>(table + slot)
      }
      if (found === 0) {
        store<T>(keys + size * sizeof<T>(), key)
        if (!isBoolean<Inline>()) copyElement(entries + size * stride, value, stride)
        found = ++size
        store<u32>(table + slot, found)
      }
      store<u32>(indices + (i << 2), found - 1)
    }
    if (size >= capacity) {
      bits = min(bits + 2, mostBits)
    } else if (i < count) {
      multiplier = (multiplier * GOLDEN_RATIO + 0x632be59bd9b4e01a) | 1
      if (!isBoolean<Inline>()) rehash(entries, width, size, multiplier, keys)
    }
  }
  return size
}

/** Writes up to 8 bytes more. @inline */
function copyElement(to: usize, from: usize, stride: usize): void {
  for (let at: usize = 0; at < stride; at += 8) store<u64>(to + at, load<u64>(from + at))
}

/**
 * Writes the distinct values to `entries`, and each value's 32-bit index to `indices`. Returns the number of entries.
 * Unless `width` is 4 or 8, `hashes` must have room for 8 bytes for each value.
 */
export function buildDictionary(
  values: usize,
  width: usize,
  count: u32,
  table: usize,
  hashes: usize,
  entries: usize,
  indices: usize,
): i32 {
  if (width === 4) return build<u32, bool>(values, width, count, table, entries, entries, indices)
  if (width === 8) return build<u64, bool>(values, width, count, table, entries, entries, indices)
  return build<u64, u64>(values, width, count, table, hashes, entries, indices)
}

/**
 * Lists each index that occurs, once, and returns how many do. `seen` has a byte for each of the `size` entries, all
 * zero before and after.
 */
export function distinctIndices(indices: usize, count: usize, size: usize, seen: usize, output: usize): i32 {
  let found: usize = 0
  for (let i: usize = 0; i < count && found < size; i++) {
    const index = load<usize>(indices + (i << 2))
    if (load<u8>(seen + index) !== 0) continue
    store<u8>(seen + index, 1)
    store<usize>(output + (found++ << 2), index)
  }
  for (let i: usize = 0; i < found; i++) store<u8>(seen + load<usize>(output + (i << 2)), 0)
  return i32(found)
}

/** A hash of a value's length and of at most 24 of its bytes, which takes no loop. @inline */
function glance(address: usize, length: usize): u64 {
  const last = select<usize>(length - 8, 0, length > 8)
  const ends = leadingBytes(address, length) ^ rotl<u64>(leadingBytes(address + last, length) * GOLDEN_RATIO, 32)
  const hash = (ends + u64(length)) * GOLDEN_RATIO + leadingBytes(address + (last >> 1), length)
  return (hash ^ (hash >> 32)) * GOLDEN_RATIO
}

/**
 * Sets a bit for each value in a cleared bitmap of `2 ** bits` bits, and returns how many bits are set.
 * Long values that differ only in bytes that `glance` skips count as one.
 */
export function markHashes(values: usize, width: usize, count: usize, bitmap: usize, bits: u32): i32 {
  let marked = 0
  for (let i: usize = 0; i < count; i++) {
    const value = values + i * strideOf(width)
    const bit = u32(glance(addressOf(value, width), lengthOf(value, width)) >> u64(64 - bits))
    const word = load<u32>(bitmap + ((bit >> 5) << 2))
    marked += (~word >> bit) & 1
    store<u32>(bitmap + ((bit >> 5) << 2), word | (1 << bit))
  }
  return marked
}
