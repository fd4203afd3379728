import { open } from 'parquetry'
import { parseWhere } from 'parquetry/where'
import { drawMap, drawRows, drawTotals, formatBytes, formatCount } from './draw.js'

const ROWS_SHOWN = 50

const $ = id => document.getElementById(id)

let current
let controller

/** Runs what the user asked for last, and cancels what was asked before. */
async function attempt(task) {
  controller?.abort()
  controller = new AbortController()
  const { signal } = controller
  $('error').textContent = ''
  $('status').textContent = 'Reading…'
  $('result').hidden = true
  try {
    await task(signal)
  } catch (error) {
    if (signal.aborted) return
    $('status').textContent = ''
    $('error').textContent = error.message
  }
}

async function load(source, name, where, signal) {
  $('query').hidden = true
  const file = await open(source, { signal })
  signal.throwIfAborted()
  current = { file, name }
  $('where').value = where
  $('query').hidden = false
  await query(signal)
}

async function query(signal) {
  const { file, name } = current
  const clause = $('where').value
  const scan = file.scan({
    where: clause.trim() ? parseWhere(clause, file.schema) : {},
    ...($('limit').value && { limit: $('limit').valueAsNumber }),
    signal,
  })
  const rows = []
  for await (const batch of scan.rowBatches()) rows.push(...batch.slice(0, ROWS_SHOWN - rows.length))
  const { stats } = scan
  const explanation = await scan.explain()
  signal.throwIfAborted()

  drawTotals($('totals'), explanation, stats, file.size)
  drawMap($('map'), explanation.files[0].rowGroups)
  drawRows($('rows'), file.schema.fields, rows)
  $('status').textContent = `${name}: ${formatCount(file.rowCount)} rows, ${formatBytes(file.size)}`
  $('result').hidden = false
}

function loadFile(file) {
  if (file) attempt(signal => load(file, file.name, '', signal))
}

function on(target, type, listener) {
  target.addEventListener(type, event => {
    event.preventDefault()
    listener(event)
  })
}

on($('file'), 'change', ({ target }) => {
  loadFile(target.files[0])
  target.value = ''
})
on(document, 'dragover', () => document.body.classList.add('dropping'))
on(document, 'dragleave', () => document.body.classList.remove('dropping'))
on(document, 'drop', event => {
  document.body.classList.remove('dropping')
  loadFile(event.dataTransfer.files[0])
})
on($('source'), 'submit', () => {
  const url = new URL($('url').value)
  attempt(signal => load(url.href, url.pathname.split('/').at(-1), '', signal))
})
on($('sample'), 'click', () =>
  attempt(async signal => {
    const { sample, SAMPLE_FILTER } = await import('./sample.js')
    await load(await sample(signal), 'Sample orders', SAMPLE_FILTER, signal)
  }),
)
on($('query'), 'submit', () => attempt(query))
