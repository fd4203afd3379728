// Runs the splits on standard input, and prints how often each value of their one column occurs, as lines of JSON.
import { createInterface } from 'node:readline'
import { openSplit, toJson, toValues } from 'parquetry'

const counts = new Map()
for await (const line of createInterface({ input: process.stdin })) {
  const scan = await openSplit(JSON.parse(line))
  for await (const { columns } of scan.batches()) {
    for (const value of toValues(columns[0])) {
      const key = toJson(value)
      counts.set(key, (counts.get(key) ?? 0) + 1)
    }
  }
}
for (const entry of counts) console.log(JSON.stringify(entry))
