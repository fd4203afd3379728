// The CRC-32 of gzip, which page headers use.
//
// WebAssembly has no carry-less multiplication, so long inputs are first shortened with XOR alone. The CRC's polynomial
// divides x^300 + x^155 + x^117 + x^89 + 1, and therefore also that with every exponent multiplied by a power of two.
// Adding such a multiple leaves the CRC unchanged: it clears one byte by XORing it into four later ones. Clearing
// byte after byte folds the whole input into its last `SPAN` bytes, and only those go through the tables.

const POLYNOMIAL: u32 = 0xedb88320

/** The bytes that one unit of the exponents stands for. */
const SCALE: usize = 4
const SPAN: usize = 300 * SCALE
/** How much is folded before the window slides. Small enough to stay in the first-level cache. */
const STRETCH: usize = 16384
/** The last `SPAN` bytes that were cleared, as they were just before, and then room for a stretch. */
const WINDOW = memory.data(i32(SPAN + STRETCH), 16)

const TABLE_SIZE: usize = 256 * 4
/** Table `n` holds the CRC of each byte followed by `n` zeros. */
const TABLES = memory.data(i32(8 * TABLE_SIZE), 16)
let hasTables = false

/** @inline */
function lookUp(table: usize, byte: u32): u32 {
  return load<u32>(TABLES + table * TABLE_SIZE + ((byte & 255) << 2))
}

function buildTables(): void {
  for (let byte: u32 = 0; byte < 256; byte++) {
    let crc = byte
    for (let table: usize = 0; table < 8; table++) {
      for (let bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (POLYNOMIAL & (0 - (crc & 1)))
      store<u32>(TABLES + table * TABLE_SIZE + (byte << 2), crc)
    }
  }
  hasTables = true
}

/** The effect of four bytes that `zeros` more will follow. @inline */
function lookUpWord(zeros: usize, word: u32): u32 {
  return (
    lookUp(zeros + 3, word) ^ lookUp(zeros + 2, word >> 8) ^ (lookUp(zeros + 1, word >> 16) ^ lookUp(zeros, word >> 24))
  )
}

function update(crc: u32, at: usize, end: usize): u32 {
  for (; at + 8 <= end; at += 8) crc = lookUpWord(0, load<u32>(at, 4)) ^ lookUpWord(4, load<u32>(at) ^ crc)
  for (; at < end; at++) crc = (crc >> 8) ^ lookUp(0, crc ^ load<u8>(at))
  return crc
}

/** Writes to `output` each byte of `input`, XORed with the four of the window that are folded into it. */
function fold(input: usize, length: usize, output: usize): void {
  for (let at: usize = 0; at < length; at += 16) {
    const far = v128.xor(v128.load(WINDOW + at), v128.load(WINDOW + 89 * SCALE + at))
    const near = v128.xor(v128.load(WINDOW + 117 * SCALE + at), v128.load(WINDOW + 155 * SCALE + at))
    v128.store(output + at, v128.xor(v128.xor(v128.load(input + at), far), near))
  }
}

/** The CRC's state after `length` bytes: a multiple of 16, and at least twice `SPAN`. */
function foldedState(input: usize, length: usize): u32 {
  const last = input + length - SPAN
  memory.fill(WINDOW, 0, SPAN)
  // The initial state, which reaches only the first four bytes.
  store<i32>(WINDOW, -1)
  while (input < last) {
    const stretch = min(STRETCH, last - input)
    fold(input, stretch, WINDOW + SPAN)
    memory.copy(WINDOW, WINDOW + stretch, SPAN)
    input += stretch
  }
  // The last bytes receive the earlier ones, but are not cleared themselves.
  memory.fill(WINDOW + SPAN, 0, SPAN)
  fold(last, SPAN, WINDOW)
  return update(0, WINDOW, WINDOW + SPAN)
}

/** The CRC of `length` bytes, signed as a page header stores it. */
export function crc32(pointer: usize, length: usize): i32 {
  if (!hasTables) buildTables()
  const end = pointer + length
  if (ASC_FEATURE_SIMD) {
    const folded = length & ~15
    if (folded >= 2 * SPAN) return ~update(foldedState(pointer, folded), pointer + folded, end)
  }
  return ~update(~0, pointer, end)
}
