// A static file server on loopback that counts what it serves, and misbehaves on request.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { onTestFinished } from 'vitest'

/** What the server is about to send. A header that is undefined is left out. */
export interface Answer {
  status: number
  headers: Record<string, string | number | undefined>
  body: Uint8Array
}

export interface ServerOptions {
  /** Milliseconds before each answer. */
  latency?: number
  /** Answers 200 with the whole file to the ranges that match. */
  ignoreRanges?: RegExp
  /** Edits the answer to the `index`th request, or returns a fault to commit in its place. */
  alter?(answer: Answer, request: IncomingMessage, index: number): Fault | undefined
}

/** `stall-body` and `cut` send half the body first; `endless` never stops sending. */
export type Fault = 'reset' | 'stall' | 'stall-body' | 'cut' | 'endless'

/** Serves `files` by path, such as `{ 'a.parquet': bytes }`, until the current test ends. */
export async function serve(files: Record<string, Uint8Array>, options: ServerOptions = {}) {
  const server = await startServer(files, options)
  onTestFinished(server.close)
  return server
}

/** As `serve`, until `close`. `files` and `options` may be changed meanwhile. */
export async function startServer(files: Record<string, Uint8Array>, options: ServerOptions = {}) {
  const listener = createServer(async (request, response) => {
    const index = server.requests.push(request) - 1
    server.mostActive = Math.max(server.mostActive, ++server.active)
    response.on('close', () => server.active--)
    if (options.latency) await sleep(options.latency)
    const range = request.headers.range ?? ''
    const file = files[decodeURIComponent(new URL(request.url, server.origin).pathname.slice(1))]
    const answer = answerFor(file, options.ignoreRanges?.test(range) ? '' : range)
    const fault = options.alter?.(answer, request, index)
    server.bytes += answer.body.length
    send(response, answer, fault)
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  const server = {
    files,
    options,
    origin: `http://127.0.0.1:${listener.address().port}`,
    url: (path: string) => `${server.origin}/${path}`,
    requests: [] as IncomingMessage[],
    /** The length of all bodies, whether or not the client took them. */
    bytes: 0,
    /** Requests that are neither answered nor cancelled. */
    active: 0,
    mostActive: 0,
    async close() {
      listener.close().closeAllConnections()
      await once(listener, 'close')
    },
  }
  return server
}

const etags = new WeakMap<Uint8Array, string>()

function answerFor(file: Uint8Array | undefined, range: string): Answer {
  if (!file) return { status: 404, headers: {}, body: new Uint8Array() }
  if (!etags.has(file)) etags.set(file, `"${createHash('sha1').update(file).digest('hex')}"`)
  const headers = { etag: etags.get(file), 'accept-ranges': 'bytes' }
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(range) ?? []
  if (!first && !last) return { status: 200, headers, body: file }
  const start = first ? Number(first) : Math.max(0, file.length - Number(last))
  const end = first && last ? Math.min(Number(last) + 1, file.length) : file.length
  if (start >= end) {
    return { status: 416, headers: { 'content-range': `bytes */${file.length}` }, body: new Uint8Array() }
  }
  const served = `bytes ${start}-${end - 1}/${file.length}`
  return { status: 206, headers: { ...headers, 'content-range': served }, body: file.subarray(start, end) }
}

function send(response: ServerResponse, { status, headers, body }: Answer, fault: Fault | undefined) {
  if (fault === 'stall') return
  if (fault === 'reset') return response.destroy()
  const all = Object.entries({ 'content-length': fault === 'endless' ? undefined : body.length, ...headers })
  response.writeHead(status, Object.fromEntries(all.filter(([, value]) => value !== undefined)))
  if (!fault) return response.end(body)
  const more = () => response.write(new Uint8Array(65_536), error => error || setImmediate(more))
  if (fault === 'endless') return more()
  return response.write(body.subarray(0, body.length >> 1), () => fault === 'cut' && response.destroy())
}
