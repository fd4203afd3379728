// Writes the files of this version that stored/VERSION.mjs describes and that are not there yet.
// Usage: npm run build && node spec-fixtures/store.mjs
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import * as library from 'parquetry'
import * as dataset from 'parquetry/dataset'

const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'))
const { contents } = await import(`./stored/${version}.mjs`)
const folder = new URL(`stored/${version}/`, import.meta.url)
mkdirSync(folder, { recursive: true })
for (const [name, { schema, rows, options }] of Object.entries(contents(library, dataset))) {
  const path = new URL(name, folder)
  if (existsSync(path)) continue
  if (name.endsWith('.json')) writeFileSync(path, `${JSON.stringify(schema, null, 2)}\n`)
  else await (name.endsWith('.parquet') ? library.write : dataset.writeDataset)(path, rows, { schema, ...options })
}
