import { readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable, Writable } from 'node:stream'
import { run } from '../../src/cli/program.ts'
import { scratchFolder } from '../support/folders.ts'

/** A folder with `files`, which is removed after the test. The result gives the path of a name in it. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  const folder = scratchFolder()
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents)
  return Object.assign((name: string) => join(folder, name), { list: () => readdirSync(folder).sort() })
}

interface Options {
  stdin?: string | Uint8Array | Readable
  /** Makes the output a terminal of this width. */
  columns?: number
  stdout?: Writable
}

function capture(columns: number | undefined) {
  const chunks: Buffer[] = []
  const stream = new Writable({ write: (chunk, _, done) => done(void chunks.push(chunk)) })
  return {
    stream: Object.assign(stream, { isTTY: columns !== undefined, columns }),
    bytes: () => Buffer.concat(chunks),
  }
}

/** Runs the command in this process. */
export async function parquetry(args: string[], { stdin = '', columns, stdout }: Options = {}) {
  const [out, err] = [capture(columns), capture(columns)]
  const input = stdin instanceof Readable ? stdin : Readable.from([Buffer.from(stdin)], { objectMode: false })
  const host = { stdin: () => input, stdout: stdout ?? out.stream, stderr: err.stream }
  const status = await run(args, { ...host, signal: new AbortController().signal })
  return { status, out: String(out.bytes()), err: String(err.bytes()) }
}

/** The output of a command that must succeed. */
export async function output(args: string[], options?: Options) {
  const { status, out, err } = await parquetry(args, options)
  if (status !== 0) throw new Error(err)
  return out
}

/** The one line of a command that must fail. */
export async function failure(args: string[], options?: Options) {
  const { status, err } = await parquetry(args, options)
  if (status === 0 || !/^parquetry: [^\n]+\n$/.test(err)) throw new Error(`status ${status}: ${err}`)
  return err
}
