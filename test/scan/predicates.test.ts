import { describe, expect, test } from 'vitest'
import { encode, open, schema, Timestamp, t } from '../../src/index.ts'
import { range } from '../support/common.ts'

const Everything = schema({
  amount: t.int32(),
  price: t.decimal(9, 2),
  name: t.string(),
  flag: t.boolean(),
  day: t.date(),
  clock: t.time('ms'),
  key: t.uuid(),
  span: t.interval(),
  tags: t.list(t.struct({ label: t.string() })),
  address: t.struct({ zip: t.string() }),
})
const empty = await open(await encode([], { schema: Everything }))
const endless = {}
endless.$not = endless

test.each([
  [{ amuont: 1 }, /no column "amuont".*"amount"/],
  [{ 'address.zap': '1' }, /no column "address.zap".*"address.zip"/],
  [{ $nor: [] }, /no column "\$nor"/],
  [{ amount: { gtee: 1 } }, /unknown operator "gtee".*"gte"/],
  [{ address: { zip: '1' } }, /unknown operator "zip".*dotted path/],
  [{ amount: {} }, /no operator/],
  [{ amount: undefined }, /undefined/],
  [{ amount: { lt: undefined } }, /undefined for lt/],
  [{ amount: { in: [1, undefined] } }, /with undefined/],
  [{ amount: { gt: null } }, /use isNull/],
  [{ amount: { in: [null] } }, /use isNull/],
  [{ amount: { in: 1 } }, /in takes an array/],
  [{ name: { in: 'abc' } }, /in takes an array/],
  [{ amount: { isNull: 1 } }, /true or false/],
  [{ amount: '1' }, /a number or a bigint/],
  [{ amount: [1] }, /with an array/],
  [{ amount: true }, /a number or a bigint/],
  [{ price: 'cheap' }, /'19.99'/],
  [{ name: 1 }, /well-formed text/],
  [{ name: '\ud800' }, /well-formed text/],
  [{ flag: 1 }, /true or false/],
  [{ day: 20_000 }, /ISO 8601/],
  [{ day: '2026-02-30' }, /ISO 8601/],
  [{ day: new Date(Number.NaN) }, /invalid Date/],
  [{ clock: '25:00:00' }, /23:59:59/],
  [{ key: 'abc' }, /UUID/],
  [{ amount: { startsWith: '1' } }, /startsWith does not apply/],
  [{ key: { startsWith: 'a' } }, /startsWith does not apply/],
  [{ span: { lt: 1 } }, /lt does not apply/],
  [{ tags: 'a' }, /eq does not apply/],
  [{ 'tags.label': 'a' }, /inside a list or map/],
  [{ $or: { amount: 1 } }, /\$or takes an array/],
  [{ $and: [1] }, /plain object/],
  [{ $not: [{ amount: 1 }] }, /plain object/],
  [null, /plain object/],
  [() => true, /plain object/],
  [endless, /nests more than/],
])('refuses %o', async (where, message) => {
  await expect(empty.scan({ where }).count()).rejects.toThrow(
    expect.objectContaining({ code: 'usage', message: expect.stringMatching(message) }),
  )
})

async function matching(type, values, test) {
  const file = await open(
    await encode(
      values.map((x, i) => ({ i, x })),
      { schema: schema({ i: t.int32(), x: type }), pageRows: 1 },
    ),
  )
  return (await file.scan({ columns: ['i'], where: { x: test } }).toArray()).map(({ i }) => i)
}

describe('literals compare exactly', () => {
  const halfPast = (milliseconds: number) => Timestamp.fromEpochNanoseconds(BigInt(milliseconds * 1e6))

  test.each([
    ['2.5 is no INT8', t.int8(), [2, 3], 2.5, []],
    ['2.5 lies between INT8s', t.int8(), [2, 3], { gt: 2.5 }, [1]],
    ['300 does not wrap', t.int8(), [44, 127], { in: [300] }, []],
    ['300 is above every INT8', t.int8(), [44, 127], { lt: 300 }, [0, 1]],
    ['-1 is below every UINT64', t.uint64(), [0n, 2n ** 64n - 1n], { gt: -1 }, [0, 1]],
    ['neighbours above 2^53', t.int64(), [2n ** 53n, 2n ** 53n + 1n], { gt: 2 ** 53 }, [1]],
    ['a bigint between doubles', t.double(), [2 ** 53, 2 ** 53 + 2], { gte: 2n ** 53n + 1n }, [1]],
    ['1.005 against two places', t.decimal(9, 2), ['1.00', '1.01'], { gte: 1.005 }, [1]],
    ['a number is its shortest text', t.decimal(9, 2), ['19.99', '20.00'], 19.99, [0]],
    ['a number with an exponent', t.decimal(30, 8), ['0.00000010', '1'], { in: [1e-7, 1e21] }, [0]],
    ['0.1 rounds as a FLOAT did', t.float(), [0.1, 0.2], 0.1, [0]],
    ['0.1 rounds as a FLOAT16 did', t.float16(), [0.1, 0.2], { lte: 0.1 }, [0]],
    ['half a millisecond', t.timestamp('ms'), [new Date(0), new Date(1)], { gt: halfPast(0.5) }, [1]],
    ['and before 1970', t.timestamp('ms'), [new Date(-1), new Date(0)], { lte: halfPast(-0.5) }, [0]],
    ['a date is its midnight', t.date(), ['2026-08-01', '2026-08-02'], { gte: '2026-08-01T00:00:01Z' }, [1]],
    ['text orders by UTF-8', t.string(), ['\uffff', '\u{10000}'], { gt: '\uffff' }, [1]],
    [
      'a prefix of 0xff',
      t.binary(),
      [Uint8Array.of(254), Uint8Array.of(255, 1)],
      { startsWith: Uint8Array.of(255) },
      [1],
    ],
    ['NaN is not above', t.double(), [Number.NaN, 1], { gt: 0 }, [1]],
    ['NaN equals NaN, and -0 equals 0', t.double(), [Number.NaN, -0, 1], { in: [Number.NaN, 0] }, [0, 1]],
    ['a null is not unequal', t.int32().nullable(), [null, 1, 2], { ne: 1 }, [2]],
    ['nothing is in an empty list', t.int32(), [1], { in: [] }, []],
  ])('%s', async (_, type, values, test, expected) => {
    expect(await matching(type, values, test)).toEqual(expected)
  })
})

test('long lists and wide junctions', async () => {
  const file = await open(
    await encode(
      range(3000).map(x => ({ x })),
      { rowGroupRows: 100, bloomFilters: ['x'] },
    ),
  )
  const count = where => file.scan({ where }).count()
  const thirds = range(10_000).map(i => 3 * i)
  expect(await count({ x: { in: thirds } })).toBe(1000)
  expect(await count({ $or: thirds.map(x => ({ x })) })).toBe(1000)
  expect(await count({ $and: thirds.map(x => ({ x: { ne: x } })) })).toBe(2000)
})
