// Masks: a byte, 0 or 1, for each row.

/** Combines `other` into `mask`, by AND or by OR. */
export function combineMasks(mask: usize, other: usize, isAnd: bool, count: u32): void {
  for (let at: u32 = 0; at < count; at += 8) {
    const a = load<u64>(mask + at)
    const b = load<u64>(other + at)
    store<u64>(mask + at, isAnd ? a & b : a | b)
  }
}

/** Marks the rows whose first entry reaches the definition level `level`; with `flip` 1, those that do not. */
export function markDefined(
  definitions: usize,
  repetitions: usize,
  count: u32,
  level: u32,
  flip: u32,
  mask: usize,
): void {
  for (let i: u32 = 0; i < count; i++) {
    if (repetitions && load<u8>(repetitions + i)) continue
    store<u8>(mask++, u32(u32(load<u8>(definitions + i)) >= level) ^ flip)
  }
}

/** Writes the 32-bit position of each marked row, and returns how many there are. */
export function maskToIndices(mask: usize, count: u32, indices: usize): u32 {
  let output = indices
  for (let at: u32 = 0; at < count; at += 8) {
    let eight = load<u64>(mask + at)
    if (count - at < 8) eight &= (u64(1) << ((count - at) << 3)) - 1
    // Every position is written, and only a marked one is kept, which takes no branch.
    for (let row = at, end = eight ? at + 8 : at; row < end; row++, eight >>= 8) {
      store<u32>(output, row)
      output += u32(eight & 1) << 2
    }
  }
  return (output - indices) >> 2
}

/** Groups ascending `indices` into runs without `gap` unmarked rows in a row. Writes each one's start and end. */
export function findRuns(indices: usize, count: u32, gap: u32, runs: usize): u32 {
  let runCount: u32 = 0
  for (let i: u32 = 0; i < count; runCount++) {
    store<u32>(runs + (runCount << 3), load<u32>(indices + (i << 2)))
    while (i + 1 < count) {
      // A stride that spans few rows in all can hide no gap.
      const current = load<u32>(indices + (i << 2))
      if (i + 32 < count && load<u32>(indices + (i << 2), 32 * 4) - current <= gap) i += 32
      else if (load<u32>(indices + (i << 2), 4) - current <= gap) i++
      else break
    }
    store<u32>(runs + (runCount << 3), load<u32>(indices + (i++ << 2)) + 1, 4)
  }
  return runCount
}

/**
 * Keeps, in place, the level entries of the marked rows, and returns how many they are. Writes the position of each
 * kept value among the values, which are the entries at the definition level `maximum`.
 */
export function selectLevels(
  definitions: usize,
  repetitions: usize,
  count: u32,
  maximum: u32,
  mask: usize,
  indices: usize,
): u32 {
  let kept: u32 = 0
  let value: u32 = 0
  let row = mask - 1
  for (let i: u32 = 0; i < count; i++) {
    const repetition = repetitions ? load<u8>(repetitions + i) : 0
    const definition = u32(load<u8>(definitions + i))
    row += u32(repetition === 0)
    const isMarked = u32(load<u8>(row))
    const isValue = u32(definition === maximum)
    if (repetitions) store<u8>(repetitions + kept, repetition)
    store<u8>(definitions + kept, definition)
    store<u32>(indices, value)
    indices += (isMarked & isValue) << 2
    kept += isMarked
    value += isValue
  }
  return kept
}
