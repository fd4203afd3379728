// DELTA_BINARY_PACKED: a first value, then blocks of deltas. A block has a least delta, and miniblocks that each pack
// what their deltas exceed it by. Sums wrap at the type's width.
import { MALFORMED } from '../memory'
import { bitsAt, unpack32 } from './unpack'

/** Where a stream has got to, so that decoding can stop anywhere. It takes 64 bytes. */
@unmanaged
class Cursor {
  previous: u64
  leastDelta: u64
  /** The next miniblock, or block header. Past `end` once the stream is found damaged. */
  next: usize
  end: usize
  miniblockSize: u32
  miniblocksPerBlock: u32
  /** Deltas that no miniblock so far has held. */
  deltasLeft: u32
  /** The next miniblock's bit width, and the end of this block's. */
  widths: usize
  widthsEnd: usize
  /** The current miniblock has `left` more deltas of `width` bits, from `bit` bits after `data`. */
  data: usize
  left: u32
  width: u32
  bit: u32
  hasFirst: bool
}

const STEP: u32 = 256
const excesses = memory.data(STEP * 4 + 64, 16)

function readVarint(self: Cursor): u64 {
  let value: u64 = 0
  for (let shift: u64 = 0; shift < 70 && self.next < self.end; shift += 7) {
    const byte = load<u8>(self.next++)
    value |= u64(byte & 0x7f) << shift
    if (byte < 0x80) return value
  }
  self.next = self.end + 1
  return 0
}

function readZigzag(self: Cursor): u64 {
  const value = readVarint(self)
  return (value >> 1) ^ (0 - (value & 1))
}

/** Starts `cursor` on the stream at `start`, and returns how many values it has. */
export function startDelta(cursor: usize, start: usize, end: usize): i32 {
  const self = changetype<Cursor>(cursor)
  self.next = start
  self.end = end
  const blockSize = readVarint(self)
  const miniblocks = readVarint(self)
  const count = readVarint(self)
  self.previous = readZigzag(self)
  if (self.next > end || (blockSize | miniblocks | count) >> 31 || !blockSize || !miniblocks) return MALFORMED
  if (blockSize % (miniblocks << 3)) return MALFORMED
  self.miniblockSize = u32(blockSize / miniblocks)
  self.miniblocksPerBlock = u32(miniblocks)
  self.hasFirst = count > 0
  self.deltasLeft = count > 0 ? u32(count) - 1 : 0
  self.widths = 0
  self.widthsEnd = 0
  self.left = 0
  return i32(count)
}

/** False if there is no next miniblock. The widths of unused ones, which are arbitrary, are never looked at. @inline */
function startMiniblock(self: Cursor): bool {
  if (self.deltasLeft === 0) return false
  if (self.widths === self.widthsEnd) {
    self.leastDelta = readZigzag(self)
    if (self.next > self.end || self.miniblocksPerBlock > self.end - self.next) return false
    self.widths = self.next
    self.next += self.miniblocksPerBlock
    self.widthsEnd = self.next
  }
  const width = u32(load<u8>(self.widths++))
  const count = min(self.miniblockSize, self.deltasLeft)
  const available = u64(self.end - self.next)
  if (width > 64 || u64(count) * width > available << 3) return false
  self.data = self.next
  self.left = count
  self.width = width
  self.bit = 0
  self.deltasLeft -= count
  // The last miniblock should be padded, but need not be for its values to be clear.
  self.next += usize(min(u64(self.miniblockSize >> 3) * width, available))
  return true
}

/** Where the stream ends, found without decoding it. This uses up `cursor`. */
export function findDeltaEnd(cursor: usize): i32 {
  const self = changetype<Cursor>(cursor)
  while (self.deltasLeft > 0) if (!startMiniblock(self)) return MALFORMED
  return i32(self.next)
}

/** Writes the running sums of `count` unpacked excesses, and returns the last. @inline */
function accumulate<T>(previous: T, leastDelta: T, output: usize, count: u32): T {
  let input = excesses
  const end = input + (count << 2)
  if (ASC_FEATURE_SIMD && sizeof<T>() === 4) {
    const zero = i32x4.splat(0)
    const least = i32x4.splat(i32(leastDelta))
    let carry = i32x4.splat(i32(previous))
    for (; input + 16 <= end; input += 16, output += 16) {
      let sums = i32x4.add(v128.load(input), least)
      sums = i32x4.add(sums, i32x4.shuffle(zero, sums, 3, 4, 5, 6))
      sums = i32x4.add(i32x4.add(sums, i32x4.shuffle(zero, sums, 2, 3, 4, 5)), carry)
      v128.store(output, sums)
      carry = i32x4.shuffle(sums, sums, 3, 3, 3, 3)
    }
    previous = i32x4.extract_lane(carry, 0) as T
  }
  for (; input < end; input += 4, output += sizeof<T>()) {
    previous += leastDelta + (load<u32>(input) as T)
    store<T>(output, previous)
  }
  return previous
}

function decode<T>(self: Cursor, output: usize, count: u32): i32 {
  let previous = self.previous as T
  if (self.hasFirst && count > 0) {
    store<T>(output, previous)
    self.hasFirst = false
    output += sizeof<T>()
    count--
  }
  while (count > 0) {
    if (self.left === 0 && !startMiniblock(self)) return MALFORMED
    const taken = min(min(count, self.left), STEP)
    const width = self.width
    if (width <= 32) {
      unpack32(self.data, self.bit, width, excesses, taken)
      previous = accumulate<T>(previous, self.leastDelta as T, output, taken)
    } else {
      for (let i: u32 = 0, bit = self.bit; i < taken; i++, bit += width) {
        const excess = u64(bitsAt(self.data, bit, 32)) | (u64(bitsAt(self.data, bit + 32, width - 32)) << 32)
        previous += (self.leastDelta + excess) as T
        store<T>(output + i * sizeof<T>(), previous)
      }
    }
    const bits = self.bit + taken * width
    self.data += bits >> 3
    self.bit = bits & 7
    self.left -= taken
    output += taken * sizeof<T>()
    count -= taken
  }
  self.previous = previous
  return 0
}

/** Decodes the next `count` integers of `width` bytes, 4 or 8. */
export function decodeDelta(cursor: usize, width: u32, output: usize, count: u32): i32 {
  const self = changetype<Cursor>(cursor)
  return width === 4 ? decode<u32>(self, output, count) : decode<u64>(self, output, count)
}
