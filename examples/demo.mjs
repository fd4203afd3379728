// Decodes three million real flights, writes them to a new file, and queries that file for one week.
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { open, write } from 'parquetry'
import { loadKernels } from 'parquetry/low-level'

const count = n => Math.round(n).toLocaleString('en-US')
const megabytes = bytes => `${(bytes / 1e6).toFixed(1)} MB`

async function timed(job) {
  const start = performance.now()
  const result = await job()
  return { result, ms: performance.now() - start }
}

const flights = await open(new URL('../data/flights-3m.parquet', import.meta.resolve('vega-datasets')))
const kernels = { simd: 'SIMD WebAssembly', javascript: 'JavaScript' }[await loadKernels()]

console.log(`\n1. Decode flights-3m.parquet (${megabytes(flights.size)}) with the ${kernels} kernels\n`)
for (const run of ['first run', 'warm']) {
  const { result: rows, ms } = await timed(async () => {
    let rows = 0
    for await (const batch of flights.scan().batches()) rows += batch.rowCount
    return rows
  })
  const throughput = `${(rows / ms / 1e3).toFixed(1)} million rows/s, ${megabytes((flights.size / ms) * 1e3)}/s`
  console.log(`   ${count(rows)} rows in ${count(ms)} ms: ${throughput} (${run})`)
}

const folder = await mkdtemp(join(tmpdir(), 'parquetry-demo-'))
try {
  console.log('\n2. Write them to a new file, with statistics, a page index and checksums\n')
  const path = join(folder, 'flights.parquet')
  const { result: written, ms } = await timed(() => write(path, flights.scan(), { rowGroupRows: 100_000 }))
  console.log(`   ${written.rowGroupCount} row groups, ${megabytes(written.byteLength)}, in ${count(ms)} ms`)

  console.log('\n3. Query the new file for the week of 5 March 2001\n')
  const copy = await open(path)
  const week = copy.scan({ where: { date: { gte: '2001-03-05', lt: '2001-03-12' } } })
  const query = await timed(() => week.toArray())
  const { files, rowGroups, pages } = await week.explain()
  const map = files[0].rowGroups.map(group => (group.verdict === 'none' ? '·' : '█')).join('')
  console.log(`   ${map}  ${rowGroups.total - rowGroups.kept} of ${rowGroups.total} row groups skipped`)
  console.log(
    `   Read ${pages.kept} of ${pages.total} pages, ${megabytes(week.stats.bytes)} of ${megabytes(copy.size)}`,
  )
  console.log(`   ${count(query.result.length)} flights in ${count(query.ms)} ms. The most delayed:\n`)
  for (const { date, origin, destination, delay } of query.result
    .sort((a, b) => Number(b.delay - a.delay))
    .slice(0, 3)) {
    console.log(`   ${date.toISOString().slice(0, 16).replace('T', ' ')}  ${origin} → ${destination}  ${delay} minutes`)
  }
  console.log()
} finally {
  await rm(folder, { recursive: true })
}
