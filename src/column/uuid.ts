import { fromHex } from '../bytes.ts'

const DIGITS = '0123456789abcdef'
const characters = /* @__PURE__ */ new Array<number>(36)

/** The lower-case, hyphenated text of the 16 bytes at `at`. */
export function formatUuid(bytes: Uint8Array, at: number): string {
  let length = 0
  for (let i = 0; i < 16; i++) {
    if (i === 4 || i === 6 || i === 8 || i === 10) characters[length++] = 0x2d
    characters[length++] = DIGITS.charCodeAt(bytes[at + i] >> 4)
    characters[length++] = DIGITS.charCodeAt(bytes[at + i] & 15)
  }
  return String.fromCharCode(...characters)
}

/** The 16 bytes of a hyphenated UUID in either case; undefined for other text. */
export function parseUuid(text: string): Uint8Array | undefined {
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text) ? fromHex(text.replaceAll('-', '')) : undefined
}
