// Seeded data of the kinds that pages hold.

/** A generator of whole numbers below a bound. */
export function randomSource(seed = 1) {
  let state = Math.imul(seed, 0x9e3779b1) | 1
  return bound => {
    state ^= state << 13
    state ^= state >>> 17
    state ^= state << 5
    return Math.floor(((state >>> 0) / 2 ** 32) * bound)
  }
}

function bytesFrom(length, next) {
  const bytes = new Uint8Array(length)
  for (let at = 0; at < length; at++) bytes[at] = next(at, bytes)
  return bytes
}

export function noise(length, seed = 1) {
  const random = randomSource(seed)
  return bytesFrom(length, () => random(256))
}

function text(length, seed = 1) {
  const random = randomSource(seed)
  const words = Array.from({ length: 400 }, () => random(36 ** (1 + random(6))).toString(36))
  let all = ''
  while (all.length < length) all += `${words[random(1 + random(400))]} `
  return new TextEncoder().encode(all.slice(0, length))
}

function integers(length, seed = 1) {
  const random = randomSource(seed)
  const values = new Int32Array(Math.ceil(length / 4))
  for (let i = 2; i < values.length; i += 2) values[i] = values[i - 2] + random(300)
  return new Uint8Array(values.buffer, 0, length)
}

/** Few distinct bytes and few matches, for entropy coders. */
function skewed(length, seed = 1) {
  const random = randomSource(seed)
  const alphabet = seed % 2 ? 200 : 12
  return bytesFrom(length, () => random(1 + random(1 + random(alphabet))))
}

/** Literals and matches whose lengths and offsets are of every order of magnitude. */
function matches(length, seed = 1) {
  const random = randomSource(seed)
  let offset = 0
  let left = 0
  return bytesFrom(length, (at, bytes) => {
    if (left-- === 0) {
      offset = random(3) === 0 ? 0 : Math.min(at, 1 + random(2 ** random(19)))
      left = random(2 ** (1 + random(random(8) === 0 ? 12 : 6)))
    }
    return offset === 0 ? random(256) : bytes[at - offset]
  })
}

const constant = (length, seed = 1) => new Uint8Array(length).fill(seed)

export const KINDS = { noise, text, integers, skewed, matches, constant }

/** Every kind at each of `lengths`. */
export const samples = lengths =>
  lengths.flatMap((length, i) =>
    Object.entries(KINDS).map(([kind, make]) => ({ name: `${length} bytes of ${kind}`, bytes: make(length, i + 1) })),
  )

/** Lengths around those where some codec changes its form. */
export const LENGTHS = [0, 1, 3, 4, 5, 12, 13, 17, 60, 61, 100, 256, 257, 1000, 5000, 65_536, 65_537, 200_000]
