import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'

/** Bytes without a short period, so that a wrong offset shows. */
export function pattern(length: number, seed = 0): Uint8Array {
  const bytes = new Uint8Array(length)
  for (let i = 0; i < length; i++) bytes[i] = Math.imul(i + seed * 7919, 0x9e3779b1) >>> 24
  return bytes
}

/** Far quicker than `toEqual` on long arrays. */
export function expectBytes(actual: Uint8Array, expected: Uint8Array): void {
  expect(actual.length).toBe(expected.length)
  expect(Buffer.compare(actual, expected)).toBe(0)
}

/** Matches a `ParquetError`. */
export const failure = (code: string, message: string | RegExp = '') => ({
  name: 'ParquetError',
  code,
  message: expect.stringMatching(message),
})

/** An empty folder that lasts as long as the current test. */
export function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'parquetry-')))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}
