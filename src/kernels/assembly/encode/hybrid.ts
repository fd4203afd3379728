// The RLE and bit-packing hybrid, for levels and booleans (bytes) and for dictionary indices (32 bits).
import { packBytes, packWords, putVarint } from './bit-pack'
import { commonPrefix } from './values'

/** The last group of a stream, padded with zeros. */
const LAST_GROUP = memory.data(32, 16)

/** @inline */
function pack<T>(values: usize, groups: usize, width: usize, output: usize): void {
  if (sizeof<T>() === 1) packBytes(values, groups, width, output)
  else packWords(values, groups, width, output)
}

function putPacked<T>(to: usize, values: usize, count: usize, width: usize): usize {
  if (count === 0) return to
  const groups = (count + 7) >> 3
  to = putVarint(to, (groups << 1) | 1)
  const whole = count >> 3
  pack<T>(values, whole, width, to)
  if (whole < groups) {
    memory.fill(LAST_GROUP, 0, 32)
    memory.copy(LAST_GROUP, values + (whole << 3) * sizeof<T>(), (count & 7) * sizeof<T>())
    pack<T>(LAST_GROUP, 1, width, to + whole * width)
  }
  return to + groups * width
}

/** A quick test that nearly all the places where no run of `length` starts fail. @inline */
function mayStartRun<T>(at: usize, length: usize): bool {
  const first = load<u64>(at)
  const end = at + length * sizeof<T>()
  return ((first ^ load<u64>(at + sizeof<T>())) | (first ^ load<u64>(end - 16)) | (first ^ load<u64>(end - 8))) === 0
}

function encodeRuns<T>(values: usize, count: usize, width: usize, output: usize): i32 {
  // A shorter run would cost more in headers than it saves.
  const shortestRun: usize = width <= 1 ? 32 : width < 4 || sizeof<T>() === 1 ? 16 : 8
  let to = output
  let packedStart: usize = 0
  let i: usize = 0
  // Runs are sought every eight values, since only a stream's last group may be padded.
  while (i + shortestRun <= count) {
    const at = values + i * sizeof<T>()
    let run: usize = 0
    if (mayStartRun<T>(at, shortestRun)) {
      run = 1 + commonPrefix(at, at + sizeof<T>(), (count - i - 1) * sizeof<T>()) / sizeof<T>()
    }
    if (run < shortestRun) {
      i += 8
      continue
    }
    to = putPacked<T>(to, values + packedStart * sizeof<T>(), i - packedStart, width)
    to = putVarint(to, u64(run) << 1)
    store<u32>(to, u32(load<T>(at)))
    to += (width + 7) >> 3
    i += run
    packedStart = i
  }
  return i32(putPacked<T>(to, values + packedStart * sizeof<T>(), count - packedStart, width) - output)
}

/**
 * Encodes `count` values of `size` bytes (1 or 4) in `width` bits each. Returns the length, which is at most
 * `width + 2` bytes for each group of eight values.
 */
export function encodeHybrid(values: usize, size: usize, count: usize, width: usize, output: usize): i32 {
  return size === 1 ? encodeRuns<u8>(values, count, width, output) : encodeRuns<u32>(values, count, width, output)
}
