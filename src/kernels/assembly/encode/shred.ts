// From nested vectors to levels, one field at a time from the root down. Levels are bytes. An entry is live while its
// definition level is that of the field reached so far, and `slots` lists the slot of each live entry in that field.
import { fillSequence } from './values'

/** Passes a nullable field without nulls: raises the definition levels that equal `level`. */
export function raiseLevels(definitions: usize, count: usize, level: u32): void {
  let i: usize = 0
  if (ASC_FEATURE_SIMD) {
    for (; i + 16 <= count; i += 16) {
      const levels = v128.load(definitions + i)
      v128.store(definitions + i, i8x16.sub(levels, i8x16.eq(levels, i8x16.splat(i8(level)))))
    }
  }
  for (; i < count; i++) {
    if (u32(load<u8>(definitions + i)) === level) store<u8>(definitions + i, level + 1)
  }
}

/** Passes a nullable field: raises the live entries that are not null, and keeps their slots. Returns how many. */
export function applyValidity(
  definitions: usize,
  count: usize,
  level: u32,
  slots: usize,
  validity: usize,
  firstBit: u32,
): i32 {
  let from = slots
  let to = slots
  for (let i: usize = 0; i < count; i++) {
    if (u32(load<u8>(definitions + i)) !== level) continue
    const slot = load<u32>(from)
    const bit = firstBit + slot
    const isValid = (u32(load<u8>(validity + (bit >> 3))) >> (bit & 7)) & 1
    store<u8>(definitions + i, level + isValid)
    store<u32>(to, slot)
    from += 4
    to += isValid << 2
  }
  return i32((to - slots) >> 2)
}

/** Writes `count` copies of `level`, and up to 16 more. @inline */
function fillLevels(levels: usize, count: usize, level: u32): void {
  if (ASC_FEATURE_SIMD) {
    for (let i: usize = 0; i < count; i += 16) v128.store(levels + i, i8x16.splat(i8(level)))
  } else {
    for (let i: usize = 0; i < count; i++) store<u8>(levels + i, level)
  }
}

/**
 * Passes a list: each live entry becomes one entry for each of its elements, whose slots count from `offsets[0]`.
 * Other entries, and empty lists, are copied. Returns the number of entries.
 */
export function expandLists(
  definitions: usize,
  repetitions: usize,
  slots: usize,
  count: usize,
  level: u32,
  repetitionLevel: u32,
  offsets: usize,
  toDefinitions: usize,
  toRepetitions: usize,
  toSlots: usize,
): i32 {
  let to: usize = 0
  for (let i: usize = 0; i < count; i++) {
    let definition = u32(load<u8>(definitions + i))
    let length: usize = 0
    if (definition === level) {
      const offset = offsets + (load<usize>(slots) << 2)
      length = load<usize>(offset, 4) - load<usize>(offset)
      fillLevels(toDefinitions + to, length, level + 1)
      fillLevels(toRepetitions + to, length, repetitionLevel)
      fillSequence(toSlots, length, load<i32>(offset) - load<i32>(offsets))
      definition += u32(length > 0)
      slots += 4
      toSlots += length << 2
    }
    store<u8>(toDefinitions + to, definition)
    store<u8>(toRepetitions + to, load<u8>(repetitions + i))
    to += max<usize>(length, 1)
  }
  return i32(to)
}

/** How many of `count` levels equal `level`. */
export function countLevel(levels: usize, count: usize, level: u32): i32 {
  let found = 0
  let i: usize = 0
  if (ASC_FEATURE_SIMD) {
    while (i + 16 <= count) {
      // Each lane counts in a byte, so it is emptied after 255 steps.
      const stop = min(count, i + 255 * 16)
      let lanes = i8x16.splat(0)
      for (; i + 16 <= stop; i += 16) lanes = i8x16.sub(lanes, i8x16.eq(v128.load(levels + i), i8x16.splat(i8(level))))
      const sums = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(lanes))
      found += i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1)
      found += i32x4.extract_lane(sums, 2) + i32x4.extract_lane(sums, 3)
    }
  }
  for (; i < count; i++) found += i32(u32(load<u8>(levels + i)) === level)
  return found
}

/** The position of the first level that equals `level` after `skip` such; `count` if there is none. */
export function findLevel(levels: usize, count: usize, level: u32, skip: i32): i32 {
  const STRETCH: usize = 256
  let i: usize = 0
  for (; i + STRETCH <= count; i += STRETCH) {
    const found = countLevel(levels + i, STRETCH, level)
    if (found > skip) break
    skip -= found
  }
  for (; i < count; i++) {
    if (u32(load<u8>(levels + i)) === level && skip-- === 0) break
  }
  return i32(i)
}
