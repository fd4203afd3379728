// From repetition and definition levels, a byte each, to Arrow's validity bitmaps and list offsets.
// An entry begins a slot of a field if it repeats nothing inside the field and defines the list around the field.
// `repetitions` is 0 for a column that has none.
import { MALFORMED } from '../memory'

/** Bit `i` is set if entry `i` of the 16 at `levels` is at least `least`. @inline */
function atLeast(levels: usize, least: u32): u32 {
  if (ASC_FEATURE_SIMD) return i8x16.bitmask(i8x16.ge_u(v128.load(levels), i8x16.splat(i8(least))))
  let bits: u32 = 0
  for (let i: u32 = 0; i < 16; i++) bits |= u32(u32(load<u8>(levels + i)) >= least) << i
  return bits
}

/** The bits of those of 16 entries, from `at` on, that are below `count`. @inline */
function within(at: u32, count: u32): u32 {
  return count - at >= 16 ? 0xffff : (1 << (count - at)) - 1
}

/** Whether `countAtLeast` last saw a level above its `least`. */
let exceeded = false

/** How many of `count` levels are at least `least`. */
export function countAtLeast(levels: usize, count: u32, least: u32): u32 {
  const end = levels + count
  let found: u32 = 0
  exceeded = false
  if (ASC_FEATURE_SIMD && count >= 32) {
    const floor = i8x16.splat(i8(least))
    let tops = i8x16.splat(0)
    while (levels + 32 <= end) {
      // A match is -1, so subtracting counts it. A byte lane can count 127 steps of two.
      let counts = i8x16.splat(0)
      for (const stop = min(end - 31, levels + 127 * 32); levels < stop; levels += 32) {
        const a = v128.load(levels)
        const b = v128.load(levels, 16)
        counts = i8x16.sub(counts, i8x16.add(i8x16.ge_u(a, floor), i8x16.ge_u(b, floor)))
        tops = i8x16.max_u(tops, i8x16.max_u(a, b))
      }
      let sums = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(counts))
      sums = i32x4.add(sums, i32x4.shuffle(sums, sums, 2, 3, 0, 1))
      found += i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1)
    }
    exceeded = v128.any_true(i8x16.gt_u(tops, floor))
  }
  for (; levels < end; levels++) {
    const level = u32(load<u8>(levels))
    if (level > least) exceeded = true
    found += u32(level >= least)
  }
  return found
}

/** How many of `count` levels equal `maximum`. A level above it is malformed. */
export function countAtMaximum(levels: usize, count: u32, maximum: u32): i32 {
  const found = countAtLeast(levels, count, maximum)
  return exceeded ? MALFORMED : found
}

let rowsFound: u32 = 0

/** How many of `count` entries come before the start of one row more than `rowCount`. `lastRowCount` then tells. */
export function measureRows(repetitions: usize, count: u32, rowCount: u32): u32 {
  rowsFound = count - countAtLeast(repetitions, count, 1)
  if (rowsFound <= rowCount) return count
  rowsFound = rowCount
  let left = rowCount
  for (let at: u32 = 0; at < count; at += 16) {
    let starts = ~atLeast(repetitions + at, 1) & within(at, count)
    for (; starts; starts &= starts - 1) if (left-- === 0) return at + ctz(starts)
  }
  return count
}

/** How many rows began in the entries that `measureRows` last measured. */
export function lastRowCount(): u32 {
  return rowsFound
}

/** Which of 16 entries, from `at` on, begin a slot. @inline */
function slotsAt(definitions: usize, repetitions: usize, at: u32, count: u32, repetition: u32, slotLevel: u32): u32 {
  let slots = within(at, count)
  if (slotLevel) slots &= atLeast(definitions + at, slotLevel)
  return repetitions ? slots & ~atLeast(repetitions + at, repetition + 1) : slots
}

/** Writes a bit for each slot of a field, set if it reaches `definition`, and returns how many slots there are. */
export function buildValidity(
  definitions: usize,
  repetitions: usize,
  count: u32,
  repetition: u32,
  slotLevel: u32,
  definition: u32,
  output: usize,
): u32 {
  let slotCount: u32 = 0
  // The bits of the byte that is being filled.
  let partial: u32 = 0
  for (let at: u32 = 0; at < count; at += 16) {
    let slots = slotsAt(definitions, repetitions, at, count, repetition, slotLevel)
    const valid = atLeast(definitions + at, definition)
    let length = slotCount & 7
    if (slots === 0xffff) {
      partial |= valid << length
      length += 16
    } else {
      for (; slots; slots &= slots - 1) partial |= ((valid >> ctz(slots)) & 1) << length++
    }
    store<u32>(output + (slotCount >> 3), partial)
    slotCount = (slotCount & ~7) + length
    partial >>= length & ~7
  }
  return slotCount
}

/** Writes the offsets of a list whose elements are defined at `elementLevel`, and returns how many slots it has. */
export function buildOffsets(
  definitions: usize,
  repetitions: usize,
  count: u32,
  repetition: u32,
  slotLevel: u32,
  elementLevel: u32,
  output: usize,
): u32 {
  let slotCount: u32 = 0
  let elementCount: u32 = 0
  // Where no entry repeats anything deeper, as in any list of plain values, its level need not be looked at.
  countAtLeast(repetitions, count, repetition + 1)
  const deeper = exceeded ? repetitions : 0
  for (let at: u32 = 0; at < count; at += 16) {
    const elements = slotsAt(definitions, deeper, at, count, repetition + 1, elementLevel)
    for (let slots = slotsAt(definitions, repetitions, at, count, repetition, slotLevel); slots; slots &= slots - 1) {
      const before = (slots & (0 - slots)) - 1
      store<u32>(output + (slotCount++ << 2), elementCount + popcnt(elements & before))
    }
    elementCount += popcnt(elements)
  }
  store<u32>(output + (slotCount << 2), elementCount)
  return slotCount
}
