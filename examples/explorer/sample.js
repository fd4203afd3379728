import { encode, schema, t } from 'parquetry'

const CITIES = ['Accra', 'Lima', 'Oslo', 'Taipei', 'Taoyuan', 'Zagreb']
const Order = schema({
  id: t.int32(),
  at: t.timestamp('ms'),
  city: t.string(),
  amount: t.decimal(9, 2),
  coupon: t.string().nullable(),
})

export const SAMPLE_FILTER = "at >= '2026-02-01' and at < '2026-03-15' and city = 'Taipei' and amount >= 900"

/** Made-up orders in order of time, which come from one city for a while and then from the next. */
function* orders() {
  for (let id = 0; id < 160_000; id++) {
    yield {
      id,
      at: new Date(Date.UTC(2026, 0, 1, 0, id)),
      city: CITIES[Math.floor(id / 2300) % CITIES.length],
      amount: ((id * 7919) % 100_000) / 100,
      coupon: id % 3 === 0 ? `SPRING-${id % 40}` : null,
    }
  }
}

/** Writes a file in the page. */
export async function sample(signal) {
  return new Blob([await encode(orders(), { schema: Order, rowGroupRows: 20_000, pageRows: 2000, signal })])
}
