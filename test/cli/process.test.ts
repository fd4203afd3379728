// What only a real process shows: signals, closed pipes and exit statuses.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { buildSync } from 'esbuild'
import { beforeAll, expect, test, vi } from 'vitest'
import { encode } from '../../src/index.ts'
import { scratch } from './support.ts'

let command: string

beforeAll(() => {
  // Inside the project, so that the bundle finds its packages.
  mkdirSync('node_modules/.cache', { recursive: true })
  const outdir = mkdtempSync('node_modules/.cache/cli-')
  const options = { bundle: true, splitting: true, format: 'esm', platform: 'node', packages: 'external' } as const
  buildSync({ ...options, entryPoints: ['src/cli/index.ts'], outdir, outExtension: { '.js': '.mjs' } })
  command = join(outdir, 'index.mjs')
  return () => rmSync(outdir, { recursive: true })
})

function start(...args: string[]) {
  const child = spawn(process.execPath, [command, ...args])
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)])
  return { child, result: ended.then(([[status, signal], err]) => ({ status, signal, err })) }
}

test.skipIf(process.platform === 'win32').each([
  ['SIGINT', []],
  ['SIGTERM', ['--partition-by', 'a']],
] as const)('%s ends a conversion, and leaves nothing', async (signal, args) => {
  const path = scratch()
  const { child, result } = start('convert', '-', path('out'), ...args)
  child.stdin.write('a,b\n1,2\n')
  await vi.waitFor(() => expect(path.list()).not.toEqual([]), 30_000)
  child.kill(signal)
  expect(await result).toEqual({ status: null, signal, err: '' })
  expect(path.list()).toEqual([])
})

test('a reader that has had enough ends cat quietly', async () => {
  const path = scratch({
    'long.parquet': await encode(Array.from({ length: 50_000 }, () => ({ text: 'x'.repeat(99) }))),
  })
  const { child, result } = start('cat', path('long.parquet'))
  await once(child.stdout, 'data')
  child.stdout.destroy()
  expect(await result).toEqual({ status: 0, signal: null, err: '' })
})

test('a failure does not wait for standard input to end', async () => {
  const { child, result } = start('convert', '-', scratch()('missing/out.parquet'))
  child.stdin.write('a,b\n')
  expect(await result).toMatchObject({ status: 1, err: expect.stringMatching(/^parquetry: [^\n]*ENOENT[^\n]*\n$/) })
})
