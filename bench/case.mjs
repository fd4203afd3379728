// Times one contender on one job, and prints the result as JSON.
//
// A contender is a module with a function for each operation. That does the set-up, which is not timed, and returns
// `run(take)`. A reader calls `take(rowCount, valueAt)` for each part of its result, where `valueAt(row, name)` gives a
// value. A writer returns its file's bytes, or leaves the file at `job.output`.
import { statSync, writeFileSync } from 'node:fs'
import { Digest } from './digest.mjs'
import { median } from './measure.mjs'

const job = JSON.parse(process.argv[2])

/** A run this long is its own warm-up. */
const LONG_RUN_MS = job.quick ? 300 : 1500
/** The warm-up gets this much time, and then so do the runs that count. */
const BUDGET_MS = job.quick ? 30 : job.brief ? 150 : 400
const MOST_RUNS = 9

async function time(run) {
  const kept = []
  globalThis.gc()
  const start = performance.now()
  await run((_, valueAt) => job.keep && kept.push(valueAt))
  return performance.now() - start
}

async function timeRuns(run, budgetMs) {
  const times = []
  for (let spent = 0; spent < budgetMs && times.length < MOST_RUNS; spent += times.at(-1)) times.push(await time(run))
  return times
}

async function warmMedian(run, firstMs) {
  if (firstMs > LONG_RUN_MS) return firstMs
  await timeRuns(run, BUDGET_MS - firstMs)
  return median(await timeRuns(run, BUDGET_MS))
}

async function checkReader(run, path) {
  const digest = await Digest.of(path)
  await run((rowCount, valueAt) => digest.add(rowCount, valueAt))
  return digest.result()
}

/** Every writer's file is read back by DuckDB. */
async function checkWriter(bytes) {
  if (bytes) writeFileSync(job.output, bytes)
  const { columns } = await import('./contenders/duckdb.mjs')
  return { ...(await checkReader(await columns({ path: job.output }), job.output)), size: statSync(job.output).size }
}

const contender = await import(`./contenders/${job.contender}.mjs`)
const run = await contender[job.operation](job)
let written
const timed = async take => {
  written = await run(take)
}
const firstMs = await time(timed)
const peakBytes = process.resourceUsage().maxRSS * 1024
const ms = await warmMedian(timed, firstMs)
const checked = job.unchecked ? {} : await (job.output ? checkWriter(written) : checkReader(run, job.path))
console.log(JSON.stringify({ ms, peakBytes, ...checked }))
