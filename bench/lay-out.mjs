// Writes the metrics in one layout, queries them for an hour of one service, and prints what that read.
import { mkdtempSync, rmSync } from 'node:fs'
import { day, openDataset, writeDataset } from '../dist/node/dataset.js'
import { dataPath } from './data.mjs'
import { open } from './library.mjs'

const LAYOUTS = {
  unpartitioned: {},
  partitioned: { partitionBy: [day('timestamp'), 'service_name'] },
  sorted: { sortBy: ['service_name', 'timestamp'] },
  'z-ordered': { zOrderBy: ['service_name', 'timestamp'] },
}
const where = { service_name: 'service-7', timestamp: { gte: '2025-06-17T09:00:00Z', lt: '2025-06-17T10:00:00Z' } }

const { path, layout } = JSON.parse(process.argv[2])
const options = LAYOUTS[layout]
const source = await open(path)
const folder = mkdtempSync(dataPath('metrics-'))
try {
  const { files, byteLength } = await writeDataset(folder, source.scan(), options)
  const dataset = await openDataset(folder, { schema: source.schema, partitionBy: options.partitionBy })
  const scan = dataset.scan({ where })
  const rows = await scan.toArray()
  const bytes = dataset.stats.bytes + scan.stats.bytes
  const answer = rows.map(row => row.latency_ms).sort()
  console.log(JSON.stringify({ fileCount: files.length, byteLength, bytes, answer }))
} finally {
  rmSync(folder, { recursive: true })
}
