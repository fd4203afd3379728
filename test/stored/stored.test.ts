// Files that earlier versions wrote must keep opening whole; see spec-fixtures/README.md.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import * as datasets from '../../src/dataset/index.ts'
import * as library from '../../src/index.ts'
import { verify } from '../../src/low-level.ts'

const stored = join(import.meta.dirname, '../../spec-fixtures/stored')
const versions = readdirSync(stored).filter(name => !name.endsWith('.mjs'))
const byId = rows => rows.toSorted((a, b) => a.id - b.id)

describe.each(versions)('of version %s', async version => {
  const folder = join(stored, version)
  const contents = (await import(`${folder}.mjs`)).contents(library, datasets)
  const names = Object.keys(contents)

  test('all the files are there', () => {
    expect(readdirSync(folder).sort()).toEqual(names.toSorted())
  })

  test.each(names.filter(name => !name.endsWith('.json')))('%s has its types and rows', async name => {
    const { schema, rows, where, options: { partitionBy, metadata = {} } = {} } = contents[name]
    const path = join(folder, name)
    const input = await (partitionBy ? datasets.openDataset(path, { partitionBy }) : library.open(path))
    const columns = schema.fields.map(field => field.name)
    const scan = where => input.scan({ columns, where, values: { geometry: 'geojson' } })
    expect(scan().schema.fields).toMatchObject(schema.fields)
    expect(byId(await scan().toArray())).toStrictEqual(rows)
    if (where) expect(await scan(where[0]).toArray()).toStrictEqual(rows.filter(where[1]))
    expect(Object.fromEntries(input.metadata)).toMatchObject(metadata)
    if (partitionBy) return
    expect(input.createdBy).toBe(`parquetry version ${version}`)
    expect((await verify(path)).findings).toEqual([])
  })

  test.each(names.filter(name => name.endsWith('.json')))('%s is its schema', name => {
    const json = JSON.parse(readFileSync(join(folder, name), 'utf8'))
    expect(library.Schema.fromJSON(json).fields).toStrictEqual(contents[name].schema.fields)
  })
})
