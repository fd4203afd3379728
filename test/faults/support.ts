import { execFile } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { encode, schema, t, toRows } from '../../src/index.ts'
import { beyondTail } from '../scan/support.ts'
import { range } from '../support/common.ts'

export const Item = schema({ id: t.int32(), key: t.string(), name: t.string().nullable(), tags: t.list(t.double()) })

/** Rows of `Item`. Each `version` has other values, of the same sizes. */
export const items = (count: number, version = 0) =>
  range(count).map(id => ({
    id,
    key: `k${id % 2}`,
    name: id % 7 ? `v${version} ${(id * 7919) % count}` : null,
    tags: range(id % 3, version),
  }))

/** A file of three row groups, none of which comes with the footer. */
export async function fileOf(rows, options = {}): Promise<Uint8Array> {
  const rowGroupRows = Math.ceil(rows.length / 3)
  const layout = { rowGroupRows, pageRows: Math.ceil(rowGroupRows / 4), compression: 'none', bloomFilters: ['name'] }
  return beyondTail(await encode(rows, { schema: Item, ...layout, ...options }))
}

/** The rows of a scan, taken through its batches. */
export async function rowsOfBatches(scan) {
  const all = []
  for await (const batch of scan.batches()) all.push(...toRows(batch))
  return all
}

/** Everything in a folder, hidden or not, with each file's contents. */
export function contentsOf(folder: string) {
  const read = path => (fs.statSync(path).isFile() ? fs.readFileSync(path, 'latin1') : 'a folder')
  return Object.fromEntries(fs.readdirSync(folder, { recursive: true }).map(name => [name, read(join(folder, name))]))
}

/** Runs a module that imports the built package, with `folder` as its working directory, after a shell command. */
export function runProgram(folder: string, text: string, shell = 'true') {
  const program = `process.chdir(${JSON.stringify(folder)})\n${text}`
  const command = `${shell}; exec "$0" --expose-gc --input-type=module -e "$1"`
  return promisify(execFile)('sh', ['-c', command, process.execPath, program], { timeout: 50_000 })
}
