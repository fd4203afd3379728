// Jobs on many columns, row groups, pages, files or values. Prints each one's CPU seconds.
// Usage: node growth.mjs DIMENSION SIZE FOLDER
import { strictEqual } from 'node:assert'
import { spawnSync } from 'node:child_process'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createWriter, open, Schema, schema, sort, t, write } from 'parquetry'
import { readCsv, readJsonLines } from 'parquetry/csv'
import { openDataset, writeDataset } from 'parquetry/dataset'
import { verify } from 'parquetry/low-level'

const [dimension, count, folder] = process.argv.slice(2)
const size = Number(count)
const [path, copy] = [join(folder, 'data.parquet'), join(folder, 'copy.parquet')]
const range = length => Array.from({ length }, (_, i) => i)
const objectOf = (names, valueAt) => Object.fromEntries(names.map((name, i) => [name, valueAt(i)]))

async function timed(name, job) {
  const before = process.cpuUsage()
  const result = await job()
  const { user, system } = process.cpuUsage(before)
  console.log(JSON.stringify([name, (user + system) / 1e6]))
  return result
}

/** The command, in a process that reports its own CPU time as it exits. */
function command(input, name, ...options) {
  const report = 'data:text/javascript,process.on("exit",()=>console.error(process.cpuUsage().user/1e6))'
  const script = fileURLToPath(new URL('../../dist/node/cli.js', import.meta.url))
  const { status, stderr } = spawnSync(process.execPath, ['--import', report, script, name, input, ...options], {
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
  })
  strictEqual(status, 0, stderr)
  const flags = options.filter(option => option.startsWith('--'))
  console.log(JSON.stringify([['parquetry', name, ...flags].join(' '), Number(stderr.trim().split('\n').at(-1))]))
}

function commands(input, column, clause) {
  for (const name of ['inspect', 'schema', 'cat']) command(input, name)
  command(input, 'cat', '--format', 'csv', '--order-by', column)
  command(input, 'explain', '--where', clause)
  command(input, 'convert', join(folder, 'converted.parquet'))
}

const counted = (name, rowCount, scan) =>
  timed(name, async () => strictEqual((await scan().toArray()).length, rowCount, name))

/** What any input is put through. `where` keeps `matchCount` rows. */
async function query(input, rowCount, where, matchCount) {
  await counted('read', rowCount, () => input.scan())
  await counted('read on threads', rowCount, () => input.scan({ threads: 2 }))
  await counted('filter', matchCount, () => input.scan({ where }))
  await counted('offset', 1, () => input.scan({ offset: rowCount - 1 }))
  await timed('explain', async () => String(await input.scan({ where }).explain()))
  await timed('splits', () => input.scan({ where, offset: 1 }).splits())
  await timed('copy', () => write(copy, input.scan()))
}

async function wide(wrap, pathOf) {
  const names = range(size).map(i => `c${i}`)
  const paths = names.map(pathOf)
  const rows = range(4).map(row => wrap(objectOf(names, i => (i % 2 ? `v${row}` : row))))
  await timed('write', () => write(path, rows))
  await timed('write from an iterator, on threads', () => write(copy, rows.values(), { threads: 2 }))
  await timed('write with options for each', () =>
    write(copy, rows, { bloomFilters: paths, columns: objectOf(paths, () => ({ compression: 'none' })) }),
  )
  const file = await timed('open', () => open(path))
  await timed('open with a schema', () => open(path, { schema: Schema.fromJSON(file.schema.toJSON()) }))
  await timed('verify', async () => verify(await readFile(path)))
  await timed('print the schema', () => String(file.schema))
  await counted('select each', 4, () => file.scan({ columns: paths.toReversed() }))
  await query(
    file,
    4,
    objectOf(paths, i => ({ gte: i % 2 ? 'v2' : 2 })),
    2,
  )
  await counted('sort', 4, () => sort(file.scan(), [paths[0]]))
  await timed('write a dataset', () => writeDataset(join(folder, 'set'), file.scan()))
  await timed('read a dataset', async () => (await openDataset([path, copy])).scan().toArray())
  await writeFile(join(folder, 'data.jsonl'), rows.map(row => JSON.stringify(row)).join('\n'))
  await timed('convert JSON Lines', () =>
    write(copy, readJsonLines(join(folder, 'data.jsonl'), { schema: file.schema })),
  )
  commands(path, paths[0], `${paths[0]} > 1`)
  return { names, rows }
}

async function long(options) {
  const Row = schema({ id: t.int32(), odd: t.int32(), tags: t.list(t.string()) })
  const rows = range(4 * size).map(id => ({ id, odd: (id >> 2) % 2, tags: [`tag ${id}`] }))
  await timed('write', () => write(path, rows, { schema: Row, bloomFilters: ['id'], ...options }))
  await timed('write call by call', async () => {
    const writer = await createWriter(copy, { schema: Row, ...options })
    for (let i = 0; i < rows.length; i += 4) await writer.write(rows.slice(i, i + 4))
    await writer.close()
  })
  const file = await timed('open', () => open(path))
  await timed('verify', async () => verify(await readFile(path)))
  await query(file, rows.length, { odd: 1 }, rows.length / 2)
  const where = { id: { in: range(size / 2).map(i => 8 * i) } }
  await counted('as many values', size / 2, () => file.scan({ where }))
  await counted('as many values, on threads', size / 2, () => file.scan({ where, threads: 2 }))
  await timed('as many values, explained', () => file.scan({ where }).explain())
  commands(path, 'id', 'odd = 1')
}

const DIMENSIONS = {
  async columns() {
    const { names, rows } = await wide(
      row => row,
      name => name,
    )
    await writeFile(join(folder, 'data.csv'), [names, ...rows.map(Object.values)].join('\n'))
    await timed('convert CSV', () => write(copy, readCsv(join(folder, 'data.csv'))))
  },
  fields: () =>
    wide(
      row => ({ all: row }),
      name => `all.${name}`,
    ),
  rowGroups: () => long({ rowGroupRows: 4 }),
  pages: () => long({ pageRows: 4, rowGroupRows: 4 * size }),
  async files() {
    const rows = range(2 * size).map(id => ({ id, key: id >> 1 }))
    await timed('write', () => writeDataset(join(folder, 'set'), rows, { partitionBy: ['key'] }))
    const dataset = await timed('open', () => openDataset(join(folder, 'set')))
    await query(dataset, rows.length, { id: { gte: size } }, size)
    await counted('as many keys', size, () => dataset.scan({ where: { key: { in: range(size / 2).map(i => 2 * i) } } }))
    const where = { id: { in: range(20 * size).map(i => 2 * i) } }
    await counted('more values, on threads', size, () => dataset.scan({ where, threads: 2 }))
    await timed('overwrite', () => writeDataset(join(folder, 'set'), rows, { partitionBy: ['key'], mode: 'overwrite' }))
    commands(join(folder, 'set'), 'id', `id >= ${size}`)
  },
  async values() {
    const rows = range(100_000).map(id => ({ id, name: `name ${id}` }))
    await write(path, rows, { rowGroupRows: 10_000, pageRows: 1000, bloomFilters: ['id', 'name'] })
    const file = await open(path)
    const ids = range(size).map(i => (i < 500 ? 199 * i : -i))
    await query(file, rows.length, { id: { in: ids } }, 500)
    await counted('text', 500, () => file.scan({ where: { name: { in: ids.map(id => `name ${id}`) } } }))
    await counted('negated', rows.length - 500, () => file.scan({ where: { $not: { id: { in: ids } } } }))
    await counted('alternatives', 500, () => file.scan({ where: { $or: ids.map(id => ({ id })) } }))
  },
}

await DIMENSIONS[dimension]()
