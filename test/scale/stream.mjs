// Streams orders out to a file and back with default options, and prints what that took.
// Usage: node stream.mjs rows|batches ROW_COUNT PATH
import { strictEqual } from 'node:assert'
import { createWriter, open, schema, t, write } from 'parquetry'

const [way, count, path] = process.argv.slice(2)
const rowCount = Number(count)

const Order = schema({
  id: t.int64(),
  at: t.timestamp('ms'),
  city: t.string().nullable(),
  reference: t.string(),
  quantity: t.int32(),
  price: t.double(),
  paid: t.boolean(),
  note: t.string().nullable(),
  tags: t.list(t.string()),
})

const CITIES = Array.from({ length: 200 }, (_, i) => `City of ${i.toString(36)}`)
const NOTES = Array.from(
  { length: 5000 },
  (_, i) => `Leave the parcel with the neighbour at number ${i}, and ring twice`,
)
const TAGS = [[], ['gift'], ['express', 'fragile'], ['gift', 'express', 'insured']]
const scatter = i => Math.imul(i, 0x9e3779b1) >>> 0

function* orders(length) {
  for (let i = 0; i < length; i++) {
    const random = scatter(i)
    yield {
      id: i,
      at: new Date(1_700_000_000_000 + 37 * i),
      city: i % 11 ? CITIES[random % 200] : null,
      reference: `order-${random}-${i}`,
      quantity: i % 50,
      price: (random % 1_000_000) / 100,
      paid: random % 3 > 0,
      note: i % 2 ? NOTES[random % 5000] : null,
      tags: TAGS[random >>> 30],
    }
  }
}

async function byRows() {
  await write(path, orders(rowCount), { schema: Order })
  let seen = 0
  for await (const row of (await open(path)).scan()) strictEqual(row.quantity, seen++ % 50)
  return seen
}

/** The same 500,000 orders again and again, each time in new batches. */
async function byBatches() {
  await write(path, orders(500_000), { schema: Order })
  const block = (await open(path)).scan()
  const writer = await createWriter(path, { schema: Order })
  while (writer.rowCount < rowCount) await writer.write(block)
  await writer.close()
  let seen = 0
  for await (const batch of (await open(path)).scan().batches()) {
    strictEqual(batch.columns[0].values[0], BigInt(seen % 500_000))
    seen += batch.rowCount
  }
  return seen
}

strictEqual(await (way === 'rows' ? byRows() : byBatches()), rowCount)
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()
console.log(JSON.stringify({ seconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6 }))
