import { expect, test } from 'vitest'
import { encode, open, schema, t } from '../../src/index.ts'

// Each is a type, a value that is stored, a literal equal to it, and one that is absent.
test.each([
  ['INT8', t.int8(), -3, -3n, 4],
  ['UINT32', t.uint32(), 2 ** 32 - 1, 2 ** 32 - 1, 7],
  ['INT64', t.int64(), -5n, -5, 5],
  ['UINT64', t.uint64(), 2n ** 63n, 2 ** 63, 1],
  ['FLOAT16', t.float16(), 0.1, 0.1, 0.2],
  ['FLOAT', t.float(), 0.1, 0.1, 0.2],
  ['negative zero', t.double(), -0, 0, 1],
  ['positive zero', t.float(), 0, -0, 1],
  ['a decimal in INT32', t.decimal(9, 2), '-1.50', -1.5, '1.5'],
  ['a decimal in bytes', t.decimal(30, 2), '-1.50', '-1.500', '1.5'],
  ['DATE', t.date(), '1969-12-31', new Date(-86_400_000), '1970-01-01'],
  ['TIME', t.time('us'), '12:00:00.000000', '12:00:00', '12:00:01'],
  ['TIMESTAMP', t.timestamp('us'), new Date(5), '1970-01-01T00:00:00.005Z', new Date(6)],
  ['STRING', t.string(), '', '', 'é'],
  [
    'UUID',
    t.uuid(),
    'ffffffff-0000-0000-0000-000000000001',
    'FFFFFFFF-0000-0000-0000-000000000001',
    '00000000-0000-0000-0000-000000000001',
  ],
  ['fixed', t.fixed(2), Uint8Array.of(1, 2), Uint8Array.of(1, 2), Uint8Array.of(1)],
])('a Bloom filter of %s finds what is there, and rules out what is not', async (_, x, stored, equal, absent) => {
  const file = await open(
    await encode([{ x: stored }], { schema: schema({ x }), statistics: false, bloomFilters: ['x'] }),
  )
  expect(await file.scan({ where: { x: equal } }).count()).toBe(1)
  const { files } = await file.scan({ where: { x: absent } }).explain()
  expect(files[0].rowGroups[0]).toMatchObject({ verdict: 'none', evidence: 'bloom filter' })
})
