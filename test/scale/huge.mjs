// Writes a file of more than 4 GiB with default options, reads it back, and prints what that took.
// Usage: node huge.mjs PATH
import { deepStrictEqual, ok, strictEqual } from 'node:assert'
import { randomFillSync } from 'node:crypto'
import { open, openSplit, schema, t, write } from 'parquetry'

const [path] = process.argv.slice(2)
const [ROW_COUNT, WIDTH] = [4_500_000, 1000]
const NOISE = randomFillSync(new Uint8Array(2 ** 22))

/** `key` is scattered, so that only Bloom filters can find it. */
function rowAt(id) {
  const start = (id * (WIDTH + 1)) % (NOISE.length - WIDTH)
  return { id, key: Math.imul(id, 0x9e3779b1), payload: NOISE.subarray(start, start + WIDTH) }
}

function* rows() {
  for (let id = 0; id < ROW_COUNT; id++) yield rowAt(id)
}

const Row = schema({ id: t.int32(), key: t.int32(), payload: t.binary() })
const { byteLength: bytes } = await write(path, rows(), { schema: Row, bloomFilters: ['key'] })

const file = await open(path)
let seen = 0
for await (const batch of file.scan().rowBatches()) {
  deepStrictEqual(batch[0], rowAt(seen))
  seen += batch.length
}
strictEqual(seen, ROW_COUNT)
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()

const late = rowAt(ROW_COUNT - 20_000)
ok(late.id * WIDTH > 2 ** 32)
const byId = file.scan({ where: { id: late.id } })
const byKey = file.scan({ where: { key: late.key } })
const split = await openSplit((await byId.splits())[0])
for (const scan of [byId, byKey, split, file.scan({ offset: late.id, limit: 1, threads: 2 })]) {
  deepStrictEqual(await scan.toArray(), [late])
  ok(scan.stats.bytes < bytes / 100)
}

// Loaded only now, so that it is no part of the figures.
const { DuckDBInstance } = await import('@duckdb/node-api')
const settings = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' }
const duck = await (await DuckDBInstance.create(':memory:', settings)).connect()
const found = await duck.runAndReadAll('SELECT payload FROM read_parquet($1) WHERE id = $2', [path, late.id])
deepStrictEqual(new Uint8Array(found.getRows()[0][0].bytes), late.payload)

const [seconds, megabytes] = [(userCPUTime + systemCPUTime) / 1e6, (maxRSS * 1024) / 1e6]
console.log(JSON.stringify({ bytes, seconds, megabytes, bytesById: byId.stats.bytes, bytesByKey: byKey.stats.bytes }))
