// Finding where Thrift structs begin, without reading them. Column chunks are nearly all of a wide file's footer.

const TRUE: u32 = 1
const FALSE: u32 = 2
const I16: u32 = 4
const I64: u32 = 6
const DOUBLE: u32 = 7
const BINARY: u32 = 8
const LIST: u32 = 9
const STRUCT: u32 = 12

/** Where the varint at `at` ends; or 0 for one of more than eight bytes. @inline */
function afterVarint(at: usize): usize {
  if (load<i8>(at) >= 0) return at + 1
  if (load<i8>(at, 1) >= 0) return at + 2
  const stops = ~load<u64>(at) & 0x8080808080808080
  return stops ? at + usize(ctz(stops) >> 3) + 1 : 0
}

/** Where the value of type `wire` at `at` ends; or 0 for anything but a number or a short string. @inline */
function afterScalar(at: usize, wire: u32): usize {
  if (wire - I16 <= I64 - I16) return afterVarint(at)
  if (wire === BINARY && load<i8>(at) >= 0) return at + 1 + load<u8>(at)
  return wire === DOUBLE ? at + 8 : 0
}

/**
 * Where the struct at `at` ends. It is 0 for a struct that is damaged or has anything unusual, which is left to the
 * full reader. There is no recursion: a struct, or a list of them, only adds to the stops that are awaited.
 */
function findStructEnd(at: usize, end: usize): usize {
  for (let stops: u32 = 1; stops > 0; ) {
    if (at >= end) return 0
    const header = u32(load<u8>(at++))
    const wire = header & 15
    if (header < 16) {
      if (header > 0) return 0
      stops--
    } else if (wire - I16 <= I64 - I16) {
      at = afterVarint(at)
    } else if (wire === STRUCT) {
      stops++
    } else if (wire === LIST) {
      const list = u32(load<u8>(at++))
      if (list >> 4 === 15) return 0
      if ((list & 15) === STRUCT) stops += list >> 4
      else for (let left = list >> 4; left > 0 && at && at < end; left--) at = afterScalar(at, list & 15)
    } else if (wire !== TRUE && wire !== FALSE) {
      at = afterScalar(at, wire)
    }
    if (!at) return 0
  }
  return at
}

/**
 * Follows up to `count` structs in the `length` bytes at `data`, from the position at `positions`, and writes the end
 * of each after it. Returns how many it could follow.
 */
export function findStructs(data: usize, length: u32, positions: usize, count: u32): u32 {
  let at = data + load<u32>(positions)
  for (let found: u32 = 0; found < count; found++) {
    at = findStructEnd(at, data + length)
    if (!at) return found
    store<u32>(positions + (found << 2), at - data, 4)
  }
  return count
}
