// Writes one generated table, as Parquet or CSV by the path's extension.
import { renameSync, rmSync } from 'node:fs'
import { quotedString } from '@duckdb/node-api'
import { connect } from './contenders/duckdb.mjs'
import { open, write } from './library.mjs'
import { macros, TABLES } from './tables.mjs'

const { table, rows, seed, path, rewrite = TABLES[table].rewrite } = JSON.parse(process.argv[2])
const { query, copy = 'COMPRESSION snappy' } = TABLES[table]
const draft = `${path}.draft`

const connection = await connect()
await connection.run(`${macros(seed)} CREATE VIEW rows AS FROM range(${rows}) AS numbers(i)`)
const format = path.endsWith('.csv') ? 'FORMAT csv' : `FORMAT parquet, ${copy}`
await connection.run(`COPY (${query}) TO ${quotedString(draft)} (${format})`)
if (rewrite) {
  await write(path, (await open(draft)).scan(), rewrite)
  rmSync(draft)
} else renameSync(draft, path)
console.log('{}')
