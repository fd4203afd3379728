// Draws the decoding times as SVG. Its own background keeps it legible whatever the page's theme.
import { figure, times } from './report.mjs'

const [WIDTH, LEFT, RIGHT, TOP] = [760, 190, 130, 64]
const [BAR, GROUP_GAP] = [16, 14]

const STYLE = `
    text { font: 12px system-ui, sans-serif; fill: #59636e }
    .paper { fill: #fff } .strong { fill: #1f2328; font-weight: 600 } .title { font-size: 16px }
    .ours { fill: #0969da } .peer { fill: #afb8c1 }
    @media (prefers-color-scheme: dark) {
      text { fill: #9198a1 } .paper { fill: #0d1117 } .strong { fill: #f0f6fc }
      .ours { fill: #4493f8 } .peer { fill: #59636e }
    }`

/** A file's bars, ours first, on a scale of their own. */
function group({ name, bars }, top) {
  const slowest = Math.max(...bars.map(bar => bar.ms))
  const lines = bars.flatMap(({ reader, ms }, index) => {
    const [y, width] = [top + index * BAR, Math.round((ms / slowest) * (WIDTH - LEFT - RIGHT))]
    const style = index === 0 ? ' class="strong"' : ''
    const ratio = index === 0 ? '' : ` (${times(ms / bars[0].ms)})`
    return [
      `<text x="${LEFT - 8}" y="${y + 11}" text-anchor="end"${style}>${reader}</text>`,
      `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR - 3}" rx="2" class="${index === 0 ? 'ours' : 'peer'}"/>`,
      `<text x="${LEFT + width + 6}" y="${y + 11}"${style}>${figure(ms)} ms${ratio}</text>`,
    ]
  })
  return [`<text x="16" y="${top + 11}" class="strong">${name}</text>`, ...lines]
}

/** The chart of `files`, each a `name` and the `bars` of its readers. */
export function drawChart(files) {
  const groupHeight = files[0].bars.length * BAR + GROUP_GAP
  const height = TOP + files.length * groupHeight
  const title = 'Time to decode a whole file to columns, on one thread'
  const lines = [
    `<title>${title}</title>`,
    `<style>${STYLE}\n  </style>`,
    `<rect width="${WIDTH}" height="${height}" rx="6" class="paper"/>`,
    `<text x="16" y="26" class="strong title">${title}</text>`,
    '<text x="16" y="45">Shorter is faster. Each file has its own scale.</text>',
    ...files.flatMap((file, index) => group(file, TOP + index * groupHeight)),
  ]
  const size = `width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}"`
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} role="img">\n  ${lines.join('\n  ')}\n</svg>\n`
}
