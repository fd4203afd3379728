// Spreading dense values out to the slots of a validity bitmap. Null slots become zero, or empty.
import { copyOverrunning } from '../memory'

/** For each pattern of four 32-bit slots, a swizzle that moves values into the valid ones. Built on first use. */
const swizzles = memory.data(16 * 16, 16)

function buildSwizzles(): void {
  for (let pattern: u32 = 0; pattern < 16; pattern++) {
    for (let slot: u32 = 0; slot < 4; slot++) {
      const source = popcnt(pattern & ((1 << slot) - 1))
      store<u32>(swizzles + pattern * 16 + slot * 4, (pattern >> slot) & 1 ? 0x03020100 + source * 0x04040404 : -1)
    }
  }
}

/** Fills 16 bytes of slots, given a bit for each 32-bit lane, and returns how many bytes of values it used. @inline */
function spreadLanes(values: usize, pattern: u32, output: usize): u32 {
  v128.store(output, v128.swizzle(v128.load(values), v128.load(swizzles + (pattern << 4))))
  // Nibble `n` of the constant is the number of bits in `n`.
  return u32((u64(0x4332322132212110) >> (pattern << 2)) & 15) << 2
}

/** Spreads values of `width` bytes over `slotCount` slots. */
export function spread(values: usize, width: u32, validity: usize, output: usize, slotCount: u32): void {
  let slot: u32 = 0
  if (ASC_FEATURE_SIMD && (width === 4 || width === 8)) {
    if (load<u32>(swizzles) === 0) buildSwizzles()
    for (; slot + 8 <= slotCount; slot += 8, output += width << 3) {
      let bits = u32(load<u8>(validity + (slot >> 3)))
      if (width === 8) {
        // A 64-bit slot is two lanes, so each bit is doubled.
        bits = (bits | (bits << 4)) & 0x0f0f
        bits = (bits | (bits << 2)) & 0x3333
        bits = ((bits | (bits << 1)) & 0x5555) * 3
      }
      values += spreadLanes(values, bits & 15, output)
      values += spreadLanes(values, (bits >> 4) & 15, output + 16)
      if (width === 8) {
        values += spreadLanes(values, (bits >> 8) & 15, output + 32)
        values += spreadLanes(values, bits >> 12, output + 48)
      }
    }
  }
  for (; slot < slotCount; slot++, output += width) {
    const isValid = (u32(load<u8>(validity + (slot >> 3))) >> (slot & 7)) & 1
    if (width === 1) store<u8>(output, u32(load<u8>(values)) * isValid)
    else if (isValid) copyOverrunning(output, values, width)
    else for (let byte: u32 = 0; byte < width; byte += 8) store<u64>(output + byte, 0)
    values += isValid * width
  }
}

/** Spreads the offsets of byte arrays over `slotCount` slots. */
export function spreadOffsets(offsets: usize, validity: usize, output: usize, slotCount: u32): void {
  store<u32>(output, 0)
  for (let slot: u32 = 0; slot < slotCount; slot++) {
    offsets += ((u32(load<u8>(validity + (slot >> 3))) >> (slot & 7)) & 1) << 2
    store<u32>(output + (slot << 2), load<u32>(offsets), 4)
  }
}
