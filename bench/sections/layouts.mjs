// How much of a dataset a narrow query reads, by the dataset's layout.
import { deepStrictEqual } from 'node:assert'
import { fileOf } from '../data.mjs'
import { inProcess } from '../measure.mjs'
import { figure, megabytes, table } from '../report.mjs'

export const layouts = {
  workloads: ['unpartitioned', 'partitioned', 'sorted', 'z-ordered'],
  async run(settings, workloads) {
    const { path, rows } = await fileOf(settings, 'metrics')
    const note =
      `A month of metrics, ${figure(rows)} rows in no order, is queried for one hour of one service. Partitions are by ` +
      'day and service; the orders are by service and time. Footers and indexes count as read.'
    const print = table('Layouts', note, ['Layout', 'Files', 'MB', 'Rows found', 'kB read', 'Share read'])
    let expected
    for (const layout of workloads) {
      const { fileCount, byteLength, bytes, answer } = await inProcess('lay-out.mjs', { path, layout })
      expected ??= answer
      deepStrictEqual(answer, expected, `the ${layout} layout gives other rows`)
      const share = `${figure((100 * bytes) / byteLength)}%`
      print([layout, fileCount, megabytes(byteLength), answer.length, figure(bytes / 1e3), share])
    }
  },
}
