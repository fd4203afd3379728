import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { encode, schema } from '../../src/index.ts'
import { scratchFolder } from '../support/folders.ts'

/** A file of `rows`, with `fields` as `schema` takes them. */
export const fileOf = (fields, rows, options = {}) => encode(rows, { schema: schema(fields), ...options })

/** A scratch folder with a file at each path. Rows become Parquet; text and bytes are stored as they are. */
export async function folderOf(files: Record<string, unknown>): Promise<string> {
  const folder = scratchFolder()
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), Array.isArray(content) ? await encode(content) : await content)
  }
  return folder
}

/** All the rows of a file or dataset that is being opened. */
export const rowsOf = async (opening, options?) => (await opening).scan(options).toArray()

/** One column of those rows. */
export const columnOf = async (opening, name: string, options?) =>
  (await rowsOf(opening, options)).map(row => row[name])
