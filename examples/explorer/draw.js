// A file's names and values reach the page only as text nodes, never as markup.
import { toJson } from 'parquetry'

const MOST_ROW_GROUPS = 200
const MOST_COLUMNS = 50
const MOST_CHARACTERS = 200

export const formatCount = count => count.toLocaleString('en')

export function formatBytes(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3))
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${['bytes', 'kB', 'MB', 'GB'][power]}`
}

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className })
  node.append(...children)
  return node
}

const row = cells => element('tr', '', ...cells)

/** What the plan keeps, and what the run then did. */
export function drawTotals(list, { rowGroups, pages }, stats, fileSize) {
  const tile = (label, value, note) =>
    element('div', '', element('dt', '', label), element('dd', '', value, element('small', '', note)))
  list.replaceChildren(
    tile('Rows found', formatCount(stats.rows), ''),
    tile('Row groups to read', formatCount(rowGroups.kept), ` of ${formatCount(rowGroups.total)}`),
    tile('Pages to read', formatCount(pages.kept), ` of ${formatCount(pages.total)}`),
    tile('Fetched', formatBytes(stats.bytes), ` of ${formatBytes(fileSize)}`),
    tile('Requests', formatCount(stats.requests), ' after the footer'),
  )
}

/** A strip with a piece for each page, or one piece where the chunk's pages are too many or unknown. */
function chunkCell({ column, bytes, pages, pagesRead }) {
  const isRead = bytes.kept > 0
  const pieces = pagesRead ?? Array(pages?.total <= 100 ? pages.total : 1).fill(isRead)
  const cell = element('td', '', element('div', 'strip', ...pieces.map(read => element('i', read ? 'read' : ''))))
  cell.title = `${column}: ${formatBytes(bytes.kept)} of ${formatBytes(bytes.total)}`
  return cell
}

function reason({ verdict, evidence, decidedBy }) {
  const cause = evidence ? ` by ${evidence}${decidedBy.length > 0 ? ` of ${decidedBy.join(', ')}` : ''}` : ''
  if (verdict === 'none') return `skipped${cause}`
  if (verdict === 'all') return 'every row matches'
  return evidence ? `narrowed${cause}` : 'filtered row by row'
}

/** Row groups down, columns across. */
export function drawMap(table, rowGroups) {
  const columns = rowGroups[0]?.chunks.map(chunk => chunk.column) ?? []
  const isCut = rowGroups.length > MOST_ROW_GROUPS || columns.length > MOST_COLUMNS
  const lines = rowGroups.slice(0, MOST_ROW_GROUPS).map(group => {
    const chunks = group.chunks.slice(0, MOST_COLUMNS).map(chunkCell)
    return row([element('th', '', group.index), ...chunks, element('td', `reason ${group.verdict}`, reason(group))])
  })
  table.replaceChildren(
    element('caption', '', isCut ? `At most ${MOST_ROW_GROUPS} row groups and ${MOST_COLUMNS} columns are drawn.` : ''),
    element(
      'thead',
      '',
      row(['Row group', ...columns.slice(0, MOST_COLUMNS), ''].map(name => element('th', '', name))),
    ),
    element('tbody', '', ...lines),
  )
}

function valueCell(value) {
  const text = typeof value === 'string' ? value : (value?.toISOString?.call?.(value) ?? toJson(value))
  const shown = text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text
  return element('td', value === null ? 'null' : '', shown)
}

export function drawRows(table, fields, rows) {
  const heads = fields.map(({ name, type }) => element('th', '', name, element('small', '', ` ${type.kind}`)))
  table.replaceChildren(
    element('thead', '', row(heads)),
    element('tbody', '', ...rows.map(values => row(fields.map(({ name }) => valueCell(values[name]))))),
  )
}
